//go:build gorgonia

package driver

// #include <cuda.h>
//
// // gorgonia.org/cu lacks these two calls. A cu.Function is just a CUfunction.
// static CUresult allowShared(void *kernel, int bytes) {
// 	return cuFuncSetAttribute(*(CUfunction *)kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
// }
// static CUresult launchCooperative(void *kernel, unsigned *sizes, unsigned long long *values, int count) {
// 	void *args[count + 1];
// 	for (int i = 0; i < count; i++) args[i] = &values[i];
// 	return cuLaunchCooperativeKernel(*(CUfunction *)kernel,
// 		sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], sizes[6], 0, args);
// }
import "C"

import (
	"reflect"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"gorgonia.org/cu"
)

// Load cannot fail: gorgonia.org/cu starts the driver when the process starts,
// and ends the process if it cannot.
func Load() (Driver, error) { return library{}, nil }

type library struct{}

// failure turns the unexported integer that cu returns into an [Error].
func failure(call string, err error) error {
	if value := reflect.ValueOf(err); value.CanInt() {
		return resultError(call, int(value.Int()))
	}
	return err
}

func resultError(call string, code int) error {
	if code == 0 {
		return nil
	}
	return &Error{Call: call, Code: code, Name: library{}.ErrorName(code)}
}

func (library) ErrorName(code int) string {
	var name *C.char
	C.cuGetErrorName(C.CUresult(code), &name)
	return C.GoString(name)
}

func (library) Version() (int, error) { return cu.Version(), nil }

func (library) Devices() ([]Device, error) {
	count, err := cu.NumDevices()
	if err != nil {
		return nil, failure("cuDeviceGetCount", err)
	}
	return describeAll(count, func(ordinal int) (Device, error) {
		device, _, err := describe(ordinal)
		return device, err
	})
}

func describe(ordinal int) (Device, cu.Device, error) {
	if int(int32(ordinal)) != ordinal {
		ordinal = -1
	}
	handle, err := cu.GetDevice(ordinal)
	if err != nil {
		return Device{}, 0, failure("cuDeviceGet", err)
	}
	device := Device{Ordinal: ordinal}
	if device.Name, err = handle.Name(); err != nil {
		return Device{}, 0, failure("cuDeviceGetName", err)
	}
	device.readAttributes(func(attribute int) int {
		value, _ := handle.Attribute(cu.DeviceAttribute(attribute))
		return value
	})
	device.TotalMemory, err = handle.TotalMem()
	return device, handle, failure("cuDeviceTotalMem", err)
}

func (library) Open(ordinal int) (Context, error) {
	device, handle, err := describe(ordinal)
	if err != nil {
		return nil, err
	}
	primary, err := handle.RetainPrimaryCtx()
	if err != nil {
		return nil, failure("cuDevicePrimaryCtxRetain", err)
	}
	return &context{device, handle, primary}, nil
}

type context struct {
	device       Device
	deviceHandle cu.Device
	handle       cu.CUContext
}

// call runs f on an OS thread where the context is current.
func (c *context) call(name string, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(c.handle); err != nil {
		return failure("cuCtxSetCurrent", err)
	}
	return failure(name, f())
}

func (c *context) Device() Device { return c.device }

func (c *context) Close() error {
	return failure("cuDevicePrimaryCtxRelease", c.deviceHandle.ReleasePrimaryCtx())
}

func (c *context) Memory() (free, total int64, err error) {
	err = c.call("cuMemGetInfo", func() (err error) { free, total, err = cu.MemInfo(); return err })
	return free, total, err
}

func (c *context) Alloc(size int64) (Pointer, error) {
	var p cu.DevicePtr
	err := c.call("cuMemAlloc", func() (err error) { p, err = cu.MemAlloc(size); return err })
	return Pointer(p), err
}

func (c *context) Free(p Pointer) error {
	return c.call("cuMemFree", func() error { return cu.MemFree(cu.DevicePtr(p)) })
}

func (c *context) Upload(dst Pointer, src []byte) error {
	if len(src) == 0 {
		return nil
	}
	return c.call("cuMemcpyHtoD", func() error { return cu.MemcpyHtoD(cu.DevicePtr(dst), unsafe.Pointer(&src[0]), int64(len(src))) })
}

func (c *context) Download(dst []byte, src Pointer) error {
	if len(dst) == 0 {
		return nil
	}
	return c.call("cuMemcpyDtoH", func() error { return cu.MemcpyDtoH(unsafe.Pointer(&dst[0]), cu.DevicePtr(src), int64(len(dst))) })
}

func (c *context) Set(dst Pointer, value byte, size int64) error {
	return c.call("cuMemsetD8", func() error { return cu.MemsetD8(cu.DevicePtr(dst), value, size) })
}

func (c *context) Link(ptx string) (image string, err error) {
	log := &cu.JITErrorLogBuffer{Buffer: make([]byte, jitLogBytes)}
	err = c.call("cuLinkCreate", func() error {
		linker, err := cu.NewLink()
		if err != nil {
			return err
		}
		defer linker.Destroy()
		if err := linker.AddData(cu.JITInputPTX, ptx+"\x00", "kernel"); err != nil {
			// A linker writes to its option array for as long as it lives, and
			// cu does not keep that array. So the log comes from a plain load.
			if module, err := cu.LoadDataEx(ptx, log); err == nil {
				module.Unload()
			}
			return failure("cuLinkAddData", err)
		}
		image, err = linker.Complete()
		return failure("cuLinkComplete", err)
	})
	return image, withLog(err, log.Buffer)
}

func (c *context) Load(image string) (Module, error) {
	log, m := &cu.JITErrorLogBuffer{Buffer: make([]byte, jitLogBytes)}, &module{context: c}
	err := c.call("cuModuleLoadDataEx", func() (err error) { m.handle, err = cu.LoadDataEx(image, log); return err })
	if err != nil {
		return nil, withLog(err, log.Buffer)
	}
	return m, nil
}

type module struct {
	*context
	handle cu.Module
}

func (m *module) Unload() error { return m.call("cuModuleUnload", m.handle.Unload) }

func (m *module) Run(l Launch) (time.Duration, error) {
	if err := l.check(); err != nil {
		return 0, err
	}
	var milliseconds float64
	err := m.call("cuModuleGetFunction", func() error {
		kernel, err := m.handle.Function(l.Kernel)
		if err != nil {
			return err
		}
		if l.SharedBytes > m.device.SharedPerBlock {
			if code := C.allowShared(unsafe.Pointer(&kernel), C.int(l.SharedBytes)); code != 0 {
				return resultError("cuFuncSetAttribute", int(code))
			}
		}
		var start, end cu.Event
		for _, event := range []*cu.Event{&start, &end} {
			if *event, err = cu.MakeEvent(cu.DefaultEvent); err != nil {
				return failure("cuEventCreate", err)
			}
			defer cu.DestroyEvent(event)
		}
		return inOrder(
			func() error { return failure("cuEventRecord", start.Record(cu.NoStream)) },
			func() error { return launch(kernel, l) },
			func() error { return failure("cuEventRecord", end.Record(cu.NoStream)) },
			func() error { return failure("cuCtxSynchronize", cu.Synchronize()) },
			func() (err error) { milliseconds, err = start.Elapsed(end); return failure("cuEventElapsedTime", err) },
		)
	})
	return fromMilliseconds(milliseconds), err
}

func launch(kernel cu.Function, l Launch) error {
	if l.Cooperative {
		var sizes []C.uint
		for _, size := range slices.Concat(l.Grid[:], l.Block[:], []int64{l.SharedBytes}) {
			sizes = append(sizes, C.uint(size))
		}
		values := (*C.ulonglong)(unsafe.Pointer(unsafe.SliceData(l.Args)))
		code := C.launchCooperative(unsafe.Pointer(&kernel), &sizes[0], values, C.int(len(l.Args)))
		return resultError("cuLaunchCooperativeKernel", int(code))
	}
	args := make([]unsafe.Pointer, len(l.Args))
	for i := range args {
		args[i] = unsafe.Pointer(&l.Args[i])
	}
	return failure("cuLaunchKernel", kernel.Launch(int(l.Grid[0]), int(l.Grid[1]), int(l.Grid[2]),
		int(l.Block[0]), int(l.Block[1]), int(l.Block[2]), int(l.SharedBytes), cu.NoStream, args))
}
