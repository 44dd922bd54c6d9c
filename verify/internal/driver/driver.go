// Package driver is the part of the CUDA driver API that kcheck uses.
//
// [Load] gives the back end that the build chose. The default one finds the
// driver library at run time, so that the binary needs no C compiler and starts
// on any machine. The build tag gorgonia selects gorgonia.org/cu instead.
package driver

import "time"

// A Driver is a loaded driver library.
type Driver interface {
	// Version returns the newest CUDA release supported, such as 12090 for
	// 12.9. It works even if no device does.
	Version() (int, error)
	// Devices starts the driver and describes the visible devices.
	Devices() ([]Device, error)
	// Open starts the driver and retains a device's primary context.
	Open(ordinal int) (Context, error)
	// ErrorName returns a name such as "CUDA_ERROR_ILLEGAL_ADDRESS", or "" for
	// a code that the driver does not know.
	ErrorName(code int) string
}

// A Pointer is an address in device memory.
type Pointer uint64

// A Context owns memory and modules on one device. Any goroutine may use it.
type Context interface {
	Device() Device
	// Memory returns the device's free and total bytes.
	Memory() (free, total int64, err error)
	// Alloc reserves plain device memory. The size must be positive.
	Alloc(size int64) (Pointer, error)
	Free(Pointer) error
	Upload(dst Pointer, src []byte) error
	Download(dst []byte, src Pointer) error
	// Set fills size bytes with one value.
	Set(dst Pointer, value byte, size int64) error
	// Link turns PTX into machine code with cuLink, as Numba does.
	Link(ptx string) (image string, err error)
	// Load loads PTX, or an image from Link.
	Load(image string) (Module, error)
	Close() error
}

// A Module is loaded code.
type Module interface {
	// Run launches a kernel and waits for it. It returns the time between two
	// device events around the launch.
	Run(Launch) (time.Duration, error)
	Unload() error
}

// A Launch names a kernel of a module, with its configuration.
type Launch struct {
	Kernel      string
	Grid, Block [3]int64
	SharedBytes int64    // up to the device's SharedOptIn
	Args        []uint64 // one per parameter, in the low bytes
	// Cooperative makes all blocks resident together, or fails.
	Cooperative bool
}
