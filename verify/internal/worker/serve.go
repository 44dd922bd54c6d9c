// Package worker does GPU work in a child process, since only the end of a
// process stops a kernel that hangs, or clears a sticky driver error.
//
// The two sides exchange gob values: the parent names a device and gets a
// greeting, and from then on sends jobs and gets a reply to each.
package worker

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"

	"kcheck/verify/internal/driver"
	"kcheck/verify/internal/gpu"
)

type greeting struct {
	Device driver.Device
	Err    string
	Absent bool // the machine has no driver or no device
}

type reply struct {
	Result *gpu.Result
	Err    string
	Spoilt bool // the context may refuse all further work
}

// Serve is the child's side. It returns as soon as in ends, even while a
// kernel runs, so that a child never outlives its parent.
func Serve(in io.Reader, out io.Writer, load func() (driver.Driver, error)) error {
	decoder := gob.NewDecoder(in)
	var ordinal int
	if err := decoder.Decode(&ordinal); err != nil {
		return err
	}
	jobs, done := make(chan *gpu.Job, 1), make(chan error, 2)
	go func() { done <- work(load, ordinal, jobs, gob.NewEncoder(out)) }()
	go func() {
		defer close(jobs)
		for {
			job := new(gpu.Job)
			if err := decoder.Decode(job); err != nil {
				done <- err
				return
			}
			jobs <- job
		}
	}()
	if err := <-done; !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func work(load func() (driver.Driver, error), ordinal int, jobs <-chan *gpu.Job, encoder *gob.Encoder) error {
	context, err := open(load, ordinal)
	if err != nil {
		absent := errors.Is(err, driver.ErrNoDriver) || driver.Code(err) == driver.NoDevice
		return encoder.Encode(greeting{Err: err.Error(), Absent: absent})
	}
	if err := encoder.Encode(greeting{Device: context.Device()}); err != nil {
		return err
	}
	executor := gpu.NewExecutor(context)
	for job := range jobs {
		var answer reply
		if answer.Result, err = executor.Execute(job); err != nil {
			answer = reply{Err: err.Error(), Spoilt: !errors.Is(err, gpu.ErrMemory)}
		}
		if err := encoder.Encode(answer); err != nil {
			return err
		}
	}
	return nil
}

func open(load func() (driver.Driver, error), ordinal int) (driver.Context, error) {
	library, err := load()
	if err != nil {
		return nil, err
	}
	context, err := library.Open(ordinal)
	switch driver.Code(err) {
	case driver.NoDevice:
		return nil, fmt.Errorf("the CUDA driver sees no GPU: %w", err)
	case driver.InvalidDevice:
		devices, _ := library.Devices()
		return nil, fmt.Errorf("there is no GPU %d: the driver sees %d, numbered from 0", ordinal, len(devices))
	}
	return context, err
}
