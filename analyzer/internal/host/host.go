// Package host follows the Python that runs on the CPU, to find each kernel
// and what each launch passes to it.
package host

import (
	"context"

	"kcheck/analyzer/internal/names"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// Options adjusts the analysis.
type Options struct {
	// Decorators names further decorators that make a function a kernel.
	Decorators []string
}

// A Result is what the host code shows, each list in source order. It also
// covers the files that were read because the given ones lead to them.
type Result struct {
	Kernels  []*model.Kernel
	Launches []*model.Launch
	Sites    []Site
	Faults   []model.HostFault
	Errors   []model.FileError // not including the project's
}

// A Site is a launch expression in the source.
type Site struct {
	Span     ir.Span
	Resolved bool // tied to a kernel's definition
}

// Analyze follows the host code of a project. If ctx ends, the result is partial.
func Analyze(ctx context.Context, project *names.Project, options Options) *Result {
	return &Result{}
}
