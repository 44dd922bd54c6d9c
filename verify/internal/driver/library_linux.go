//go:build !gorgonia && (amd64 || arm64)

package driver

import (
	"fmt"

	"github.com/ebitengine/purego"
)

// libraryPaths leaves out plain libcuda.so, which may be the toolkit's stub.
var libraryPaths = []string{"libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"}

func openLibrary() (lookup func(name string) (uintptr, error), err error) {
	for _, path := range libraryPaths {
		handle, failure := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if failure == nil {
			return func(name string) (uintptr, error) { return purego.Dlsym(handle, name) }, nil
		}
		if err == nil {
			err = fmt.Errorf("%w: %s, which comes with the NVIDIA driver, did not load (%v)", ErrNoDriver, path, failure)
		}
	}
	return nil, err
}
