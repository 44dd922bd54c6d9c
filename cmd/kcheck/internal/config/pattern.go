package config

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcheck/cmd/kcheck/internal/files"
)

// A pattern is a glob. Without a slash it matches a name at any depth; with
// one it matches a path from root.
type pattern struct {
	root     files.Dir
	glob     string
	anchored bool
}

func newPattern(text string, root files.Dir) (pattern, error) {
	glob := strings.TrimSuffix(filepath.ToSlash(text), "/")
	p := pattern{root: root, glob: path.Clean(glob), anchored: strings.Contains(glob, "/")}
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return p, fmt.Errorf("%q is not a valid pattern", text)
	}
	if filepath.IsAbs(text) {
		base, rest := doublestar.SplitPattern(p.glob)
		p.root, p.glob = files.Dir(filepath.Clean(base)), rest
	}
	for strings.HasPrefix(p.glob, "../") {
		p.root, p.glob = p.root.Parent(), p.glob[len("../"):]
	}
	return p, nil
}

func (p pattern) matches(abs string) bool {
	if !p.anchored {
		return doublestar.MatchUnvalidated(p.glob, filepath.Base(abs))
	}
	rest, inside := p.root.Inside(abs)
	return inside && doublestar.MatchUnvalidated(p.glob, rest)
}

// covers reports whether p matches a path, or a folder between it and the root.
func (p pattern) covers(abs string) bool {
	for dir := range files.Dir(abs).Upward() {
		if p.matches(string(dir)) {
			return true
		}
		if _, inside := p.root.Inside(string(dir.Parent())); !inside {
			break
		}
	}
	return false
}
