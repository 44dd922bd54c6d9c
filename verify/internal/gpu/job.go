// Package gpu runs a checked kernel on a GPU, with the same outcome as the CPU
// executor gives.
//
// The work is split so that the part which touches the driver can be given to
// another process: [Prepare] makes a [Job], an [Executor] turns that into a
// [Result], and [Result.Outcome] reads it. Jobs and results are plain data.
package gpu

import (
	"time"

	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
	"kcheck/verify/internal/ptx"
)

// Options say how to run a job.
type Options struct {
	// Capability is the device's compute capability, such as 61 for 6.1.
	// Zero stands for any from 7.0 on.
	Capability int
	// KeepBuffers fills Outcome.Buffers.
	KeepBuffers bool
}

// A Job is a launch, compiled.
type Job struct {
	// PTX records every fault.
	PTX string
	// Screen, if not empty, runs first. It makes the same checks at the speed of
	// unchecked code, and PTX runs, on fresh buffers, only if one of them fails.
	Screen string

	Grid, Block model.Dim3
	SharedBytes int64
	Cooperative bool

	LedgerSize, MarkCount int64
	Constants             []byte
	Buffers               []model.Buffer
	Scalars               []uint64
	KeepBuffers           bool
}

// Prepare compiles a program for a run. It fails if the GPU could not run it.
func Prepare(program *flat.Program, run *model.Run, options Options) (*Job, error) {
	module, err := ptx.Compile(program, run, ptx.Options{Capability: options.Capability})
	if err != nil {
		return nil, err
	}
	job := &Job{
		PTX: module.Text, Grid: run.Grid, Block: run.Block, SharedBytes: module.SharedBytes, Cooperative: module.Cooperative,
		LedgerSize: ptx.LedgerSize(program), MarkCount: program.MarkCount(run),
		Constants: module.Constants, Scalars: module.Scalars, KeepBuffers: options.KeepBuffers,
	}
	for _, buffer := range run.Buffers {
		job.Buffers = append(job.Buffers, *buffer)
	}
	// Groups name faults that are expected, so screening would only add a run.
	if len(program.Options.Groups) == 0 {
		screen, err := ptx.Compile(program, run, ptx.Options{Capability: options.Capability, Screen: true})
		if err != nil {
			return nil, err
		}
		job.Screen = screen.Text
	}
	return job, nil
}

// A Result is what a job left in device memory.
type Result struct {
	Ledger, Marks []byte
	Buffers       [][]byte
	Elapsed       time.Duration // in the kernel, over both its runs if it had two
}

// Outcome reads the result of the job that was prepared from program and run.
func (r *Result) Outcome(program *flat.Program, run *model.Run) *model.Outcome {
	outcome := ptx.Outcome(program, run, r.Ledger, r.Marks)
	outcome.Buffers = r.Buffers
	return outcome
}
