//go:build !gorgonia && (amd64 || arm64)

package driver

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func openLibrary() (lookup func(name string) (uintptr, error), err error) {
	// Only System32 is searched, so that a project's folder cannot supply the DLL.
	handle, err := windows.LoadLibraryEx("nvcuda.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return nil, fmt.Errorf("%w: nvcuda.dll, which comes with the NVIDIA driver, did not load (%v)", ErrNoDriver, err)
	}
	return func(name string) (uintptr, error) { return windows.GetProcAddress(handle, name) }, nil
}
