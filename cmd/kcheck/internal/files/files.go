// Package files reads, replaces and names the user's files.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxTextSize = 64 << 20

// ReadText returns a settings file as UTF-8 with "\n" line ends, whichever
// byte order mark and line ends it was saved with.
func ReadText(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", Cause(err)
	case !info.Mode().IsRegular():
		return "", errors.New("not a regular file")
	case info.Size() > maxTextSize:
		return "", fmt.Errorf("larger than %d MiB", maxTextSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", Cause(err)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), err
}

// Replace gives the file at path new contents, all at once or not at all. A
// symbolic link stays one, and the file keeps its mode and, if possible, its owner.
func Replace(path string, data []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Cause(os.WriteFile(path, data, 0o666))
	} else if err != nil {
		return Cause(err)
	}
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return Cause(err)
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case info.Mode().Perm()&0o222 == 0: // a rename would not notice
		return errors.New("the file is read-only")
	}
	temp, err := os.CreateTemp(filepath.Dir(target), ".kcheck-*")
	if err != nil {
		return Cause(err)
	}
	defer os.Remove(temp.Name())
	copyOwner(temp, info)
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(info.Mode()), temp.Sync(), temp.Close()); err != nil {
		return Cause(err)
	}
	return Cause(os.Rename(temp.Name(), target))
}

// Cause strips the operation and path from an error of package os, for a
// message that names the file in its own way.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
