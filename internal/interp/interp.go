// Package interp runs kernels on the CPU: a few threads of a witness, or a
// whole grid.
package interp

import (
	"context"
	"errors"

	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// A Program is a kernel ready to run. It may run many launches, at once too.
type Program struct {
	flat *flat.Program
}

// Compile prepares a kernel. With options.Trace, faults and races say what
// made-up values they rest on, and a run uses one core.
func Compile(kernel *ir.Kernel, options flat.Options) *Program {
	options.Iterations = true
	return &Program{flat: flat.Compile(kernel, options)}
}

// Options say how much of a launch to run, and what to watch for. The zero
// value runs the whole grid on all cores.
type Options struct {
	// Threads or Blocks, if either is set, are all that runs. Memory is then
	// filled only where it is touched, and nothing waits for an absent thread.
	Threads []model.Thread
	Blocks  []model.Dim3
	// Steps bounds the instructions run, summed over threads; 0 means no bound.
	// Running out is a timeout. A bounded run also fills memory lazily.
	Steps int64
	// MaxBytes bounds the memory used; 0 means DefaultMaxBytes.
	MaxBytes int64
	// Races looks for data races, divergent barriers and unwritten slots.
	Races bool
	// KeepBuffers fills Outcome.Buffers.
	KeepBuffers bool
	// Log, if set, sees each access that passes its check. It must not keep
	// the event or its slices.
	Log func(*Event)
}

// DefaultMaxBytes is the memory that a run may use unless told otherwise.
const DefaultMaxBytes = 4 << 30

// ErrMemory is wrapped by the error of a run that needs more than MaxBytes.
var ErrMemory = errors.New("too little memory for the CPU executor")

// An Event is one access.
type Event struct {
	model.Touch
	Index, Extents []int64   // parallel to Access.Axes; Index is after any wrap
	Root           *ir.Array // for a parameter, the first that shares the buffer
	Buffer         int       // index into Run.Buffers, or -1 if Root is not a parameter
	Offset         int64     // bytes into the buffer, or into Root
	Epoch          int       // block and grid barriers that the thread has passed
	MadeUp         bool      // a made-up value decided the address, or getting here
}

// Run executes a launch of the program's kernel. The outcome is the same on
// every call. It fails if the launch is invalid, if it needs too much memory,
// or with ctx's error.
func (p *Program) Run(ctx context.Context, run *model.Run, options Options) (*model.Outcome, error) {
	return nil, errors.ErrUnsupported
}
