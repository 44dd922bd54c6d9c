package files

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// A Dir is the absolute, clean path of a folder that other paths start from.
type Dir string

// Abs returns the absolute, clean form of path.
func (d Dir) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(string(d), path)
}

// Inside returns the part of an absolute, clean path that follows d, with
// forward slashes. It reports false if the path is not below d.
func (d Dir) Inside(abs string) (string, bool) {
	rest, ok := strings.CutPrefix(abs, strings.TrimSuffix(string(d), string(filepath.Separator)))
	if !ok || len(rest) < 2 || rest[0] != filepath.Separator {
		return "", false
	}
	return filepath.ToSlash(rest[1:]), true
}

// Name returns path as reports show it: relative if it is below d, else absolute.
func (d Dir) Name(path string) string {
	abs := d.Abs(path)
	if rest, ok := d.Inside(abs); ok {
		return filepath.FromSlash(rest)
	}
	return abs
}

// Upward yields d and then each folder above it.
func (d Dir) Upward() iter.Seq[Dir] {
	return func(yield func(Dir) bool) {
		for dir := d; yield(dir) && dir.Parent() != dir; dir = dir.Parent() {
		}
	}
}

// Parent returns the folder that holds d. A root is its own parent.
func (d Dir) Parent() Dir { return Dir(filepath.Dir(string(d))) }

// Repository returns the top of the git work tree that holds d, or d itself
// and false if there is none.
func (d Dir) Repository() (Dir, bool) {
	for dir := range d.Upward() {
		if _, err := os.Lstat(dir.Abs(".git")); err == nil {
			return dir, true
		}
	}
	return d, false
}

// Resolve follows the symbolic links in path, if it exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
