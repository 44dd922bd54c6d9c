//go:build !gorgonia && !((linux || windows) && (amd64 || arm64))

package driver

import (
	"fmt"
	"runtime"
)

// Load fails, since there is no driver to load.
func Load() (Driver, error) {
	return nil, fmt.Errorf("%w: a GPU needs 64-bit Linux or Windows, and this is %s/%s", ErrNoDriver, runtime.GOOS, runtime.GOARCH)
}
