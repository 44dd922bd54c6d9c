package doctor

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// writable opens path for writing, which changes nothing. For a folder, that
// is the right to add files.
func writable(path string, _ bool) bool {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.FILE_WRITE_DATA, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err == windows.ERROR_SHARING_VIOLATION // in use, not forbidden
	}
	windows.CloseHandle(handle)
	return true
}

func owner(path string, _ fs.FileInfo) string {
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return ""
	}
	id, _, err := security.Owner()
	if err != nil || id == nil {
		return ""
	}
	if account, _, _, err := id.LookupAccount(""); err == nil {
		return account
	}
	return id.String()
}

func freeSpace(path string) *int64 {
	name, err := windows.UTF16PtrFromString(path)
	var free uint64
	if err != nil || windows.GetDiskFreeSpaceEx(name, &free, nil, nil) != nil {
		return nil
	}
	return new(int64(free))
}
