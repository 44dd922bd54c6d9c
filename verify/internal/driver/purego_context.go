//go:build !gorgonia && (linux || windows) && (amd64 || arm64)

package driver

import (
	"runtime"
	"time"
	"unsafe"
)

type context struct {
	library              *library
	device               Device
	handle, deviceHandle uintptr
}

// call makes the context current first, since that is a property of the OS
// thread and goroutines move between threads.
//
//go:uintptrescapes
func (c *context) call(name string, args ...uintptr) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.library.call("cuCtxSetCurrent", c.handle); err != nil {
		return err
	}
	return c.library.call(name, args...)
}

func (c *context) Device() Device { return c.device }

func (c *context) Close() error {
	name := "cuDevicePrimaryCtxRelease_v2"
	if _, err := c.library.lookup(name); err != nil { // before CUDA 11
		name = "cuDevicePrimaryCtxRelease"
	}
	return c.library.call(name, c.deviceHandle)
}

func (c *context) Memory() (free, total int64, err error) {
	err = c.call("cuMemGetInfo_v2", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, total, err
}

func (c *context) Alloc(size int64) (p Pointer, err error) {
	err = c.call("cuMemAlloc_v2", uintptr(unsafe.Pointer(&p)), uintptr(size))
	return p, err
}

func (c *context) Free(p Pointer) error { return c.call("cuMemFree_v2", uintptr(p)) }

func (c *context) Upload(dst Pointer, src []byte) error {
	if len(src) == 0 {
		return nil
	}
	return c.call("cuMemcpyHtoD_v2", uintptr(dst), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)))
}

func (c *context) Download(dst []byte, src Pointer) error {
	if len(dst) == 0 {
		return nil
	}
	return c.call("cuMemcpyDtoH_v2", uintptr(unsafe.Pointer(&dst[0])), uintptr(src), uintptr(len(dst)))
}

func (c *context) Set(dst Pointer, value byte, size int64) error {
	return c.call("cuMemsetD8_v2", uintptr(dst), uintptr(value), uintptr(size))
}

// jitOptions asks the JIT compiler for its error log.
type jitOptions struct {
	keys   [2]int32
	values struct {
		log  *[jitLogBytes]byte
		size uintptr
	}
}

func newJITOptions() *jitOptions {
	const errorLog, errorLogSize = 5, 6
	options := &jitOptions{keys: [2]int32{errorLog, errorLogSize}}
	options.values.log, options.values.size = new([jitLogBytes]byte), jitLogBytes
	return options
}

func cString(s string) *byte { return unsafe.StringData(s + "\x00") }

func (c *context) Link(ptx string) (string, error) {
	const inputPTX = 1
	options := newJITOptions()
	defer runtime.KeepAlive(options) // the linker writes to it until it is destroyed
	var linker uintptr
	err := c.call("cuLinkCreate_v2", uintptr(len(options.keys)), uintptr(unsafe.Pointer(&options.keys)),
		uintptr(unsafe.Pointer(&options.values)), uintptr(unsafe.Pointer(&linker)))
	if err != nil {
		return "", err
	}
	defer c.call("cuLinkDestroy", linker)
	err = c.call("cuLinkAddData_v2", linker, inputPTX, uintptr(unsafe.Pointer(cString(ptx))), uintptr(len(ptx)+1), 0, 0, 0, 0)
	var image *byte
	var size uintptr
	if err == nil {
		err = c.call("cuLinkComplete", linker, uintptr(unsafe.Pointer(&image)), uintptr(unsafe.Pointer(&size)))
	}
	if err != nil {
		return "", withLog(err, options.values.log[:])
	}
	return string(unsafe.Slice(image, size)), nil
}

func (c *context) Load(image string) (Module, error) {
	options, m := newJITOptions(), &module{context: c}
	err := c.call("cuModuleLoadDataEx", uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(cString(image))),
		uintptr(len(options.keys)), uintptr(unsafe.Pointer(&options.keys)), uintptr(unsafe.Pointer(&options.values)))
	if err != nil {
		return nil, withLog(err, options.values.log[:])
	}
	return m, nil
}

type module struct {
	*context
	handle uintptr
}

func (m *module) Unload() error { return m.call("cuModuleUnload", m.handle) }

func (m *module) Run(l Launch) (time.Duration, error) {
	if err := l.check(); err != nil {
		return 0, err
	}
	var kernel uintptr
	if err := m.call("cuModuleGetFunction", uintptr(unsafe.Pointer(&kernel)), m.handle, uintptr(unsafe.Pointer(cString(l.Kernel)))); err != nil {
		return 0, err
	}
	if l.SharedBytes > m.device.SharedPerBlock {
		const maxDynamicSharedBytes = 8
		if err := m.call("cuFuncSetAttribute", kernel, maxDynamicSharedBytes, uintptr(l.SharedBytes)); err != nil {
			return 0, err
		}
	}
	var start, end uintptr
	for _, event := range []*uintptr{&start, &end} {
		if err := m.call("cuEventCreate", uintptr(unsafe.Pointer(event)), 0); err != nil {
			return 0, err
		}
		defer m.call("cuEventDestroy_v2", *event)
	}
	var milliseconds float32
	err := inOrder(
		func() error { return m.call("cuEventRecord", start, 0) },
		func() error { return m.launch(kernel, l) },
		func() error { return m.call("cuEventRecord", end, 0) },
		func() error { return m.call("cuCtxSynchronize") },
		func() error { return m.call("cuEventElapsedTime", uintptr(unsafe.Pointer(&milliseconds)), start, end) },
	)
	return fromMilliseconds(float64(milliseconds)), err
}

func (m *module) launch(kernel uintptr, l Launch) error {
	args := make([]*uint64, len(l.Args))
	for i := range args {
		args[i] = &l.Args[i]
	}
	name := "cuLaunchKernel"
	if l.Cooperative {
		name = "cuLaunchCooperativeKernel" // which ignores the last argument
	}
	return m.call(name, kernel, uintptr(l.Grid[0]), uintptr(l.Grid[1]), uintptr(l.Grid[2]),
		uintptr(l.Block[0]), uintptr(l.Block[1]), uintptr(l.Block[2]), uintptr(l.SharedBytes),
		0, uintptr(unsafe.Pointer(unsafe.SliceData(args))), 0)
}
