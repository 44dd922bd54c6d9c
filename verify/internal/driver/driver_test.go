package driver_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"kcheck/verify/internal/driver"
)

// addPTX adds its second argument to one 64-bit element per thread.
const addPTX = `.version 4.0
.target sm_50
.address_size 64
.visible .entry add(.param .u64 data, .param .u64 amount) {
	.reg .b64 %p, %i, %n;
	.reg .b32 %t, %b, %d;
	ld.param.u64 %p, [data];
	ld.param.u64 %n, [amount];
	mov.u32 %t, %tid.x;
	mov.u32 %b, %ctaid.x;
	mov.u32 %d, %ntid.x;
	mad.lo.u32 %t, %b, %d, %t;
	mad.wide.u32 %p, %t, 8, %p;
	ld.global.u64 %i, [%p];
	add.u64 %i, %i, %n;
	st.global.u64 [%p], %i;
	ret;
}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open gives the back end that the build tags chose, so both run these tests.
func open(t *testing.T) (driver.Driver, driver.Context) {
	t.Helper()
	d, err := driver.Load()
	if err != nil {
		t.Skip(err)
	}
	context, err := d.Open(0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() {
		if err := context.Close(); err != nil {
			t.Error(err)
		}
	})
	return d, context
}

func TestLoadWorksOrSaysWhatIsMissing(t *testing.T) {
	d, err := driver.Load()
	if err == nil {
		if version := must(d.Version()); version < 1000 {
			t.Errorf("version = %d", version)
		}
		return
	}
	named := strings.Contains(err.Error(), "NVIDIA driver") || strings.Contains(err.Error(), "Linux or Windows")
	if !errors.Is(err, driver.ErrNoDriver) || !named {
		t.Errorf("Load: %v", err)
	}
}

func TestErrorText(t *testing.T) {
	err := fmt.Errorf("loading: %w", &driver.Error{Call: "cuLinkAddData", Code: 218, Name: "CUDA_ERROR_INVALID_PTX", Log: "line 3"})
	want := "loading: cuLinkAddData failed with error 218 (CUDA_ERROR_INVALID_PTX): line 3"
	if err.Error() != want || driver.Code(err) != driver.InvalidPTX || driver.Code(errors.ErrUnsupported) != 0 {
		t.Errorf("got %q with code %d", err, driver.Code(err))
	}
}

func TestGPUDescription(t *testing.T) {
	d, context := open(t)
	devices := must(d.Devices())
	device := context.Device()
	t.Logf("driver %d: %+v", must(d.Version()), device)
	if devices[0] != device || device.Name == "" || device.Major < 3 || device.MaxThreadsPerBlock != 1024 ||
		device.MaxGrid != [3]int64{1<<31 - 1, 65535, 65535} || device.SharedPerBlock != 48<<10 {
		t.Errorf("Devices() = %+v", devices)
	}
	if free, total, err := context.Memory(); err != nil || free <= 0 || free > total || total != device.TotalMemory {
		t.Errorf("Memory() = %d, %d, %v", free, total, err)
	}
	if known, unknown := d.ErrorName(700), d.ErrorName(54321); known != "CUDA_ERROR_ILLEGAL_ADDRESS" || unknown != "" {
		t.Errorf("error names: %q, %q", known, unknown)
	}
	if _, err := d.Open(len(devices)); driver.Code(err) != driver.InvalidDevice {
		t.Errorf("opening a missing device: %v", err)
	}
}

func TestGPUMemoryFromManyGoroutines(t *testing.T) {
	_, context := open(t)
	var group sync.WaitGroup
	for value := range byte(8) {
		group.Go(func() {
			p, got := must(context.Alloc(4)), make([]byte, 4)
			err := errors.Join(context.Set(p, value, 4), context.Upload(p+1, []byte{50, 60}), context.Upload(p, nil),
				context.Download(got, p), context.Free(p))
			if err != nil || !bytes.Equal(got, []byte{value, 50, 60, value}) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
	group.Wait()
	if _, err := context.Alloc(2 * context.Device().TotalMemory); driver.Code(err) != driver.OutOfMemory {
		t.Errorf("allocating too much: %v", err)
	}
}

func TestGPULaunch(t *testing.T) {
	_, context := open(t)
	const threads = 2 * 32
	p := must(context.Alloc(8 * threads))
	defer context.Free(p)
	for name, image := range map[string]string{"ptx": addPTX, "linked": must(context.Link(addPTX))} {
		module := must(context.Load(image))
		launch := driver.Launch{Kernel: "add", Grid: [3]int64{2, 1, 1}, Block: [3]int64{32, 1, 1}, Args: []uint64{uint64(p), 1 << 40}}
		if err := context.Set(p, 0, 8*threads); err != nil {
			t.Fatal(err)
		}
		for _, launch.Cooperative = range []bool{false, true} {
			if elapsed, err := module.Run(launch); err != nil || elapsed <= 0 {
				t.Errorf("%s, cooperative %v: %v, %v", name, launch.Cooperative, elapsed, err)
			}
		}
		last := make([]byte, 8)
		if err := errors.Join(context.Download(last, p+8*(threads-1)), module.Unload()); err != nil || binary.LittleEndian.Uint64(last) != 2<<40 {
			t.Errorf("%s: last element %v, %v", name, last, err)
		}
	}
}

func TestGPURefusals(t *testing.T) {
	_, context := open(t)
	broken := strings.Replace(addPTX, "add.u64", "mystery.u64", 1)
	_, loadErr := context.Load(broken)
	_, linkErr := context.Link(broken)
	for _, err := range []error{loadErr, linkErr} {
		if driver.Code(err) != driver.InvalidPTX || !strings.Contains(err.Error(), "mystery") {
			t.Errorf("broken PTX: %v", err)
		}
	}

	module := must(context.Load(addPTX))
	defer module.Unload()
	one, args := [3]int64{1, 1, 1}, []uint64{0, 0}
	for _, test := range []struct {
		launch driver.Launch
		want   int
	}{
		{driver.Launch{Kernel: "missing", Grid: one, Block: one}, driver.NotFound},
		{driver.Launch{Kernel: "add", Grid: one, Block: [3]int64{2048, 1, 1}, Args: args}, driver.InvalidValue},
		{driver.Launch{Kernel: "add", Grid: [3]int64{1<<32 + 1, 1, 1}, Block: one, Args: args}, driver.InvalidValue},
		{driver.Launch{Kernel: "add", Grid: [3]int64{1 << 20, 1, 1}, Block: one, Args: args, Cooperative: true}, driver.CooperativeTooLarge},
	} {
		if _, err := module.Run(test.launch); driver.Code(err) != test.want {
			t.Errorf("%+v: got %v, want error %d", test.launch, err, test.want)
		}
	}
}
