//go:build unix

package doctor

import (
	"io/fs"
	"os/user"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func writable(path string, isDir bool) bool {
	var mode uint32 = unix.R_OK | unix.W_OK
	if isDir {
		mode |= unix.X_OK
	}
	return unix.Access(path, mode) == nil
}

func owner(_ string, info fs.FileInfo) string {
	id := strconv.FormatUint(uint64(info.Sys().(*syscall.Stat_t).Uid), 10)
	if account, err := user.LookupId(id); err == nil {
		return account.Username
	}
	return "user " + id
}

func freeSpace(path string) *int64 {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) != nil {
		return nil
	}
	return new(int64(stat.Bavail) * int64(stat.Bsize))
}
