//go:build !gorgonia && (linux || windows) && (amd64 || arm64)

package driver

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Load finds the driver library. It does not start the driver.
func Load() (Driver, error) {
	lookup, err := openLibrary()
	if err != nil {
		return nil, err
	}
	return &library{lookup}, nil
}

// A library calls the driver's functions by name. Names are exact: trying _v2
// first would be wrong, since some of those take other arguments.
type library struct {
	lookup func(name string) (uintptr, error)
}

// call keeps alive, and off the movable stack, whatever its caller converts to
// uintptr within the argument list.
//
//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) error {
	function, err := l.lookup(name)
	if err != nil {
		return fmt.Errorf("the CUDA driver is too old: it lacks %s", name)
	}
	result, _, _ := purego.SyscallN(function, args...)
	if code := int(int32(result)); code != 0 {
		return &Error{Call: strings.TrimSuffix(name, "_v2"), Code: code, Name: l.ErrorName(code)}
	}
	return nil
}

func (l *library) ErrorName(code int) string {
	function, err := l.lookup("cuGetErrorName")
	if err != nil {
		return ""
	}
	var name *byte
	purego.SyscallN(function, uintptr(code), uintptr(unsafe.Pointer(&name)))
	length := 0
	for name != nil && *(*byte)(unsafe.Add(unsafe.Pointer(name), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(name, length))
}

func (l *library) Version() (int, error) {
	var version int32
	err := l.call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version)))
	return int(version), err
}

func (l *library) Devices() ([]Device, error) {
	if err := l.call("cuInit", 0); err != nil {
		return nil, err
	}
	var count int32
	if err := l.call("cuDeviceGetCount", uintptr(unsafe.Pointer(&count))); err != nil {
		return nil, err
	}
	return describeAll(int(count), func(ordinal int) (Device, error) {
		device, _, err := l.describe(ordinal)
		return device, err
	})
}

func (l *library) describe(ordinal int) (device Device, handle uintptr, err error) {
	if int(int32(ordinal)) != ordinal {
		ordinal = -1
	}
	if err := l.call("cuDeviceGet", uintptr(unsafe.Pointer(&handle)), uintptr(ordinal)); err != nil {
		return Device{}, 0, err
	}
	var name [256]byte
	if err := l.call("cuDeviceGetName", uintptr(unsafe.Pointer(&name)), uintptr(len(name)), handle); err != nil {
		return Device{}, 0, err
	}
	device = Device{Ordinal: ordinal, Name: beforeNUL(name[:])}
	device.readAttributes(func(attribute int) int {
		var value int32
		_ = l.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&value)), uintptr(attribute), handle)
		return int(value)
	})
	err = l.call("cuDeviceTotalMem_v2", uintptr(unsafe.Pointer(&device.TotalMemory)), handle)
	return device, handle, err
}

func (l *library) Open(ordinal int) (Context, error) {
	if err := l.call("cuInit", 0); err != nil {
		return nil, err
	}
	device, handle, err := l.describe(ordinal)
	if err != nil {
		return nil, err
	}
	c := &context{library: l, device: device, deviceHandle: handle}
	if err := l.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&c.handle)), handle); err != nil {
		return nil, err
	}
	return c, nil
}
