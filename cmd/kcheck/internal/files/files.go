// Package files reads and names the user's files.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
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

// Cause strips the operation and path from an error of package os, for a
// message that names the file in its own way.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
