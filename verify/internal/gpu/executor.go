package gpu

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"kcheck/verify/internal/driver"
	"kcheck/verify/internal/ptx"
)

// maxModules bounds the cache of loaded code.
const maxModules = 64

// An Executor runs jobs, one at a time, in one context.
type Executor struct {
	context driver.Context
	modules map[string]driver.Module // by their PTX
}

// NewExecutor returns an executor that uses context, but does not own it.
func NewExecutor(context driver.Context) *Executor {
	return &Executor{context: context, modules: map[string]driver.Module{}}
}

// Close unloads the code that the executor has cached.
func (e *Executor) Close() error {
	var err error
	for _, module := range e.modules {
		err = errors.Join(err, module.Unload())
	}
	clear(e.modules)
	return err
}

// Execute runs a job, and frees all the memory that it took.
func (e *Executor) Execute(job *Job) (*Result, error) {
	if device := e.context.Device(); job.SharedBytes > max(device.SharedPerBlock, device.SharedOptIn) {
		return nil, fmt.Errorf("%w: the launch needs %d bytes of shared memory, and a block may have %d",
			ErrMemory, job.SharedBytes, max(device.SharedPerBlock, device.SharedOptIn))
	}
	memory, err := e.allocate(job)
	if err != nil {
		return nil, err
	}
	defer e.context.Free(memory.ledger)

	result := &Result{Ledger: make([]byte, job.LedgerSize), Marks: make([]byte, job.MarkCount)}
	if job.Screen != "" {
		err = e.attempt(job.Screen, job, memory, result)
	}
	if err == nil && (job.Screen == "" || ptx.Alarmed(result.Ledger)) {
		err = e.attempt(job.PTX, job, memory, result)
	}
	if err == nil {
		err = e.collect(job, memory, result)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// attempt runs one form of the kernel from the job's initial memory.
func (e *Executor) attempt(text string, job *Job, memory *arena, result *Result) error {
	if err := e.initialize(job, memory); err != nil {
		return err
	}
	var addresses []uint64
	for _, p := range slices.Concat([]driver.Pointer{memory.ledger, memory.marks, memory.constants}, memory.buffers) {
		addresses = append(addresses, uint64(p))
	}
	elapsed, err := e.launch(text, driver.Launch{
		Grid: job.Grid, Block: job.Block, SharedBytes: job.SharedBytes, Cooperative: job.Cooperative,
		Args: append(addresses, job.Scalars...),
	})
	if err != nil {
		return err
	}
	result.Elapsed += elapsed
	return e.context.Download(result.Ledger, memory.ledger)
}

func (e *Executor) launch(text string, launch driver.Launch) (time.Duration, error) {
	module := e.modules[text]
	if module == nil {
		var err error
		if len(e.modules) == maxModules {
			err = e.Close()
		}
		if err == nil {
			module, err = e.context.Load(text)
		}
		if err != nil {
			return 0, err
		}
		e.modules[text] = module
	}
	launch.Kernel = ptx.Entry
	return module.Run(launch)
}

func (e *Executor) collect(job *Job, memory *arena, result *Result) error {
	if job.KeepBuffers {
		for i, buffer := range job.Buffers {
			result.Buffers = append(result.Buffers, make([]byte, buffer.Size))
			if err := e.context.Download(result.Buffers[i], memory.buffers[i]); err != nil {
				return err
			}
		}
	}
	return e.context.Download(result.Marks, memory.marks)
}
