package model

import "kcheck/internal/ir"

// A HostFaultKind says which rule words a [HostFault].
type HostFaultKind uint8

// The kinds of fault that host code has by itself.
const (
	InvalidLaunch HostFaultKind = iota // Numba or the driver rejects the launch
	CopyMismatch                       // a copy between different shapes or dtypes
	StaleArray                         // a device array outlived its memory
	WrongDevice                        // an array is used while another GPU is current
)

// A HostFault is a misuse of CUDA that shows without looking inside a kernel.
type HostFault struct {
	Kind     HostFaultKind
	Severity Severity
	Span     ir.Span
	Kernel   *Kernel // nil if it concerns none

	Message string
	Label   string // a few words to print under the source
	Outcome string // a sentence: what happens when the program runs
	Help    string
	Related []Remark
}

// A Remark says what part a place in the source has in a fault.
type Remark struct {
	Span    ir.Span
	Message string
}
