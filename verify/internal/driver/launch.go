package driver

import (
	"math"
	"slices"
	"time"
)

// check refuses sizes that the driver's 32-bit parameters would truncate.
func (l *Launch) check() error {
	for _, size := range slices.Concat(l.Grid[:], l.Block[:], []int64{l.SharedBytes}) {
		if size < 0 || size > math.MaxUint32 {
			return &Error{Call: "cuLaunchKernel", Code: InvalidValue, Name: "CUDA_ERROR_INVALID_VALUE"}
		}
	}
	return nil
}

// inOrder runs steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func fromMilliseconds(ms float64) time.Duration {
	return time.Duration(ms * float64(time.Millisecond))
}
