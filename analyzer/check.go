// Package analyzer reads Python programs that use Numba CUDA, without running
// them, and drives rules over what it learns.
package analyzer

import (
	"context"
	"errors"

	"golang.org/x/tools/go/analysis"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// Options says what to check.
type Options struct {
	// Paths are the files to report on. Other files of their projects are
	// read as needed, to tie launches to kernels.
	Paths []string
	// Overlay gives contents to use in place of what is on disk, by path.
	Overlay map[string][]byte
	// Rules are the rules to run.
	Rules []*analysis.Analyzer
	// Decorators names further decorators that make a function a kernel.
	Decorators []string
	// Strict adds notes to the findings.
	Strict bool
}

// A Result is a report, with the source that it refers to.
type Result struct {
	model.Report
	files []*pyparse.File
}

// Check analyses the files. A file that cannot be checked is listed in the
// report's errors, and does not stop the others.
func Check(ctx context.Context, options Options) (*Result, error) {
	return &Result{}, errors.ErrUnsupported
}

// Files returns the files that were parsed. Those that have nothing to do
// with CUDA are not among them.
func (r *Result) Files() []*pyparse.File { return r.files }

// File returns the parsed file that holds span, or nil.
func (r *Result) File(span ir.Span) *pyparse.File { return nil }

// Locate returns span as its user sees it.
func (r *Result) Locate(span ir.Span) model.Location { return model.Location{Span: span} }

// Definition returns the span of the function whose definition, decorators
// included, starts on or covers a line of a file, parsing the file if need be.
func (r *Result) Definition(path string, line int) (ir.Span, error) {
	return ir.Span{}, errors.ErrUnsupported
}

// Bind lowers a launch that the caller has put together.
func (r *Result) Bind(launch *model.Launch) (*model.Binding, error) {
	return nil, errors.ErrUnsupported
}
