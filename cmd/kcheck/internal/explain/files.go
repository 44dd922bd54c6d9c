package explain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files returns the user's files in the log that exist on this machine. Those
// under the working directory are given relative to it.
func (e *Explanation) Files() []string {
	var files []string
	for _, frame := range e.Frames {
		path := localPath(frame.Path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	return files
}

func localPath(path string) string {
	// IPython abbreviates the home directory.
	if strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, path[1:])
		}
	}
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return filepath.Clean(path)
}
