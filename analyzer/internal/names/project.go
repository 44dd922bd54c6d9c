// Package names finds and parses the files of a project, and resolves imports.
//
// Work is put off for as long as it can be. A file is parsed only if a byte
// search suggests that it matters, or when something that matters imports it.
package names

import (
	"cmp"
	"context"
	"errors"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"kcheck/internal/model"
	"kcheck/pyparse"
)

// A Project is the files to check and, lazily, the files around them. Its
// methods are safe for concurrent use.
type Project struct {
	Fset *token.FileSet

	workDir  string
	relative bool              // the user spells paths relative to workDir
	overlay  map[string][]byte // by absolute path
	given    []*source         // by path
	seeds    []*Module
	errors   []model.FileError

	sources  memo[*source] // by absolute path
	folders  memo[folder]
	roots    memo[root]
	listings memo[[]*source]
	definers memo[[]*Module]
	packages memo[*Module] // folders with no __init__.py
	parsed   sync.Map      // *token.File to *source
}

// Load reads the files at paths, using overlay in place of the disk.
func Load(ctx context.Context, paths []string, overlay map[string][]byte) *Project {
	p := &Project{Fset: token.NewFileSet(), overlay: map[string][]byte{}}
	p.workDir, _ = os.Getwd() // without one, relative paths fail when they are read
	for path, data := range overlay {
		p.overlay[p.absolute(path)] = data
	}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		p.relative = p.relative || !filepath.IsAbs(path)
		if s := p.source(p.absolute(path)); !s.given {
			s.path, s.given = path, true
			p.given = append(p.given, s)
		}
	}

	seeds := make([][]*Module, len(p.given))
	failures := make([][]model.FileError, len(p.given))
	InParallel(ctx, len(p.given), func(i int) { seeds[i], failures[i] = p.load(p.given[i]) })
	p.seeds, p.errors = slices.Concat(seeds...), slices.Concat(failures...)
	return p
}

// load parses a given file if it may define or launch a kernel.
func (p *Project) load(s *source) ([]*Module, []model.FileError) {
	data, err := p.read(s.abs)
	if err != nil {
		return nil, []model.FileError{fileError(s.path, err)}
	}
	text := s.decode(data)
	if !mentionsCUDA(text) && !hasLaunch(text) {
		return nil, nil
	}
	p.parse(s, data)
	if s.err != nil && usesNumbaCUDA(text) {
		return nil, []model.FileError{fileError(s.path, s.err)}
	}
	return s.modules, nil
}

func fileError(path string, err error) model.FileError {
	failure := model.FileError{Location: model.Location{Path: path}, Message: err.Error()}
	if syntax, ok := errors.AsType[*pyparse.Error](err); ok {
		failure.Cell, failure.Line, failure.Column = syntax.Cell, syntax.Line, syntax.Column
		failure.EndLine, failure.EndColumn = syntax.Line, syntax.Column
		failure.Message = syntax.Msg
	} else if system, ok := errors.AsType[*os.PathError](err); ok {
		failure.Message = system.Err.Error()
	}
	return failure
}

// Seeds returns the given modules that may define or launch a kernel, by path.
func (p *Project) Seeds() []*Module { return p.seeds }

// Errors lists the given files that could not be checked, by path.
func (p *Project) Errors() []model.FileError { return p.errors }

// Files returns every file parsed so far, by path.
func (p *Project) Files() []*pyparse.File {
	files := map[string]*pyparse.File{}
	for _, s := range p.parsed.Range {
		files[s.(*source).file.Path] = s.(*source).file
	}
	var sorted []*pyparse.File
	for _, path := range slices.Sorted(maps.Keys(files)) {
		sorted = append(sorted, files[path])
	}
	return sorted
}

// File returns the parsed file that holds pos, or nil.
func (p *Project) File(pos token.Pos) *pyparse.File { return p.holder(pos).file }

// IsGiven reports whether pos lies in one of the files that Load was given.
func (p *Project) IsGiven(pos token.Pos) bool { return p.holder(pos).given }

// Compare orders positions by path and then by offset, whatever order the
// files were parsed in.
func (p *Project) Compare(a, b token.Pos) int {
	return cmp.Or(cmp.Compare(p.path(a), p.path(b)), cmp.Compare(a, b))
}

// Open returns the file at path, parsing it if need be.
func (p *Project) Open(path string) (*pyparse.File, error) {
	s := p.source(p.absolute(path))
	p.parse(s, nil)
	return s.file, s.err
}

func (p *Project) path(pos token.Pos) string {
	if file := p.Fset.File(pos); file != nil {
		return file.Name()
	}
	return ""
}

var nowhere source

func (p *Project) holder(pos token.Pos) *source {
	if s, ok := p.parsed.Load(p.Fset.File(pos)); ok {
		return s.(*source)
	}
	return &nowhere
}

func (p *Project) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// InParallel calls work for each index below n, on all cores, until ctx ends.
func InParallel(ctx context.Context, n int, work func(i int)) {
	next := make(chan int, n)
	for i := range n {
		next <- i
	}
	close(next)
	var group sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() {
			for i := range next {
				if ctx.Err() == nil {
					work(i)
				}
			}
		})
	}
	group.Wait()
}

// A memo computes each key's value once.
type memo[T any] struct{ entries sync.Map }

func (m *memo[T]) get(key string, compute func() T) T {
	entry, ok := m.entries.Load(key)
	if !ok {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return entry.(func() T)()
}
