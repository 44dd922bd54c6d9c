// Package names finds and parses the files of a project, and resolves imports.
package names

import (
	"context"
	"errors"
	"go/token"

	"kcheck/internal/model"
	"kcheck/pyparse"
)

// A Project is the files to check and, lazily, the files around them. Its
// methods are safe for concurrent use.
type Project struct {
	Fset *token.FileSet
}

// Load reads the files at paths, using overlay in place of the disk.
func Load(ctx context.Context, paths []string, overlay map[string][]byte) *Project {
	return &Project{Fset: token.NewFileSet()}
}

// Errors lists the given files that could not be checked, by path.
func (p *Project) Errors() []model.FileError { return nil }

// Files returns every file parsed so far, by path.
func (p *Project) Files() []*pyparse.File { return nil }

// File returns the parsed file that holds pos, or nil.
func (p *Project) File(pos token.Pos) *pyparse.File { return nil }

// IsGiven reports whether pos lies in one of the files that Load was given.
func (p *Project) IsGiven(pos token.Pos) bool { return false }

// Compare orders positions by path and then by offset, whatever order the
// files were parsed in.
func (p *Project) Compare(a, b token.Pos) int { return 0 }

// Open returns the file at path, parsing it if need be.
func (p *Project) Open(path string) (*pyparse.File, error) { return nil, errors.ErrUnsupported }
