package verify

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"kcheck/internal/model"
	"kcheck/verify/internal/driver"
)

// busyDriver has two GPUs: one that cannot be opened, and one that cannot link.
type busyDriver struct {
	driver.Driver
	unlinkable unlinkableContext
}

func (*busyDriver) Version() (int, error) { return 8000, nil }

func (*busyDriver) Devices() ([]driver.Device, error) {
	return []driver.Device{{ComputeMode: driver.ExclusiveProcess}, {Ordinal: 1, Watchdog: true}}, nil
}

func (d *busyDriver) Open(ordinal int) (driver.Context, error) {
	if ordinal == 0 {
		return nil, &driver.Error{Call: "cuDevicePrimaryCtxRetain", Code: 46}
	}
	return &d.unlinkable, nil
}

type unlinkableContext struct {
	driver.Context
	closed bool
}

func (*unlinkableContext) Memory() (free, total int64, err error) { return 1, 2, nil }

func (*unlinkableContext) Link(string) (string, error) {
	return "", &driver.Error{Call: "cuLinkAddData", Code: 999}
}

func (c *unlinkableContext) Close() error {
	c.closed = true
	return nil
}

func lastProbe(load func() (driver.Driver, error)) (last model.Probe, steps []string) {
	probeDriver(load, func(p *model.Probe) { last, steps = *p, append(steps, p.Step) })
	return last, steps
}

func TestProbeGoesOnAfterAFailedDevice(t *testing.T) {
	cuda := new(busyDriver)
	probe, steps := lastProbe(func() (driver.Driver, error) { return cuda, nil })

	want := []string{"load the driver", "start the driver", "open GPU 0", "open GPU 1", "compile a kernel for GPU 1", ""}
	if !slices.Equal(steps, want) {
		t.Errorf("steps: got %q, want %q", steps, want)
	}
	if gpu := probe.GPUs[0]; gpu.Failure.Code != 46 || gpu.ComputeMode != model.ExclusiveMode || gpu.FreeMemory != nil {
		t.Errorf("GPU 0: %+v", gpu)
	}
	if gpu := probe.GPUs[1]; gpu.Failure.Code != 999 || gpu.Passed || !gpu.Watchdog || *gpu.FreeMemory != 1 {
		t.Errorf("GPU 1: %+v", gpu)
	}
	if probe.Version != 8000 || probe.Failure != nil || !cuda.unlinkable.closed {
		t.Errorf("got %+v, closed %v", probe, cuda.unlinkable.closed)
	}
}

func TestProbeWithNoDriver(t *testing.T) {
	probe, _ := lastProbe(func() (driver.Driver, error) { return nil, fmt.Errorf("%w: no library", driver.ErrNoDriver) })
	if probe.Loaded || probe.Failure == nil || probe.Step != "" {
		t.Errorf("got %+v", probe)
	}
}

func TestProbeKernelAssembles(t *testing.T) {
	ptxas, err := exec.LookPath("ptxas")
	if err != nil {
		t.Skip("ptxas is not installed")
	}
	source := filepath.Join(t.TempDir(), "probe.ptx")
	if err := os.WriteFile(source, []byte(probePTX), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(ptxas, "-arch=sm_90", "-o", source+".cubin", source).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
