package gpu

import (
	"errors"
	"fmt"
	"math"

	"kcheck/internal/model"
	"kcheck/verify/internal/driver"
	"kcheck/verify/internal/ptx"
)

// ErrMemory is wrapped by the error of a job that does not fit on the device.
var ErrMemory = errors.New("too little GPU memory")

const (
	alignment = 256 // what the driver gives an allocation
	mebibyte  = 1 << 20
	// headroom is left to the driver, for code and for the threads' stacks.
	headroom = 64 * mebibyte
	// A series longer than this is computed on the device. A shorter one takes
	// less time on the host than loading the code would.
	maxHostSeries = 256 << 10
	fillBlock     = 256
)

// An arena is the one allocation that holds all of a job's memory.
type arena struct {
	ledger, marks, constants driver.Pointer // the ledger is first
	buffers                  []driver.Pointer
}

// aligned leaves room for a whole last element, and keeps empty buffers apart.
func aligned(size int64) int64 { return (size + alignment) &^ (alignment - 1) }

func (e *Executor) allocate(job *Job) (*arena, error) {
	sizes := []int64{job.LedgerSize, job.MarkCount, int64(len(job.Constants))}
	for _, buffer := range job.Buffers {
		sizes = append(sizes, buffer.Size)
	}
	var total int64
	for _, size := range sizes {
		total += aligned(min(size, math.MaxInt64/1024))
	}
	free, _, err := e.context.Memory()
	if err != nil {
		return nil, err
	}
	tooLarge := fmt.Errorf("%w: the launch needs %d MiB, and %d MiB are free", ErrMemory, (total+headroom)/mebibyte+1, free/mebibyte)
	if total+headroom > free {
		return nil, tooLarge
	}
	next, err := e.context.Alloc(total)
	if driver.Code(err) == driver.OutOfMemory {
		err = tooLarge
	}
	if err != nil {
		return nil, err
	}
	parts := make([]driver.Pointer, len(sizes))
	for i, size := range sizes {
		parts[i], next = next, next+driver.Pointer(aligned(size))
	}
	return &arena{ledger: parts[0], marks: parts[1], constants: parts[2], buffers: parts[3:]}, nil
}

func (e *Executor) initialize(job *Job, memory *arena) error {
	if err := e.context.Set(memory.ledger, 0, int64(memory.constants-memory.ledger)); err != nil {
		return err
	}
	for i := range job.Buffers {
		if err := e.fill(memory.buffers[i], &job.Buffers[i]); err != nil {
			return err
		}
	}
	return e.context.Upload(memory.constants, job.Constants)
}

// fill gives a buffer its initial contents.
func (e *Executor) fill(p driver.Pointer, buffer *model.Buffer) error {
	contents := buffer.Contents
	given := min(int64(len(contents.Data)), buffer.Size)
	var err error
	switch {
	case given == buffer.Size:
	case contents.Start == 0 && contents.Step == 0:
		err = e.context.Set(p, 0, buffer.Size)
	case buffer.Size <= maxHostSeries:
		data := make([]byte, buffer.Size)
		buffer.Read(data, 0)
		return e.context.Upload(p, data)
	default:
		count := (buffer.Size-1)/buffer.Elem.Size() + 1
		_, err = e.launch(ptx.Fill(buffer.Elem), driver.Launch{
			Grid: [3]int64{(count-1)/fillBlock + 1, 1, 1}, Block: [3]int64{fillBlock, 1, 1},
			Args: []uint64{uint64(p), uint64(count), math.Float64bits(contents.Start), math.Float64bits(contents.Step)},
		})
	}
	if err != nil {
		return err
	}
	return e.context.Upload(p, contents.Data[:given])
}
