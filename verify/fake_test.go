package verify

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"kcheck/verify/internal/driver"
	"kcheck/verify/internal/ptx/ptxsim"
	"kcheck/verify/internal/worker"
)

// TestMain lets the test binary act as a GPU process with a fake driver.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "fake-gpu" {
		fake := fakeDriver{state: os.Args[2], log: os.Args[3]}
		if err := worker.Serve(os.Stdin, os.Stdout, fake.load); err != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// A fakeDriver has one simulated GPU, and appends its process's ID to a log.
type fakeDriver struct {
	driver.Driver
	state, log string
}

func (d fakeDriver) load() (driver.Driver, error) {
	log, err := os.OpenFile(d.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	fmt.Fprintln(log, os.Getpid())
	switch d.state {
	case "absent":
		return nil, fmt.Errorf("%w: libcuda.so.1 was not found", driver.ErrNoDriver)
	case "crashing":
		die()
	}
	return d, nil
}

func die() {
	fmt.Fprintln(os.Stderr, "segmentation violation")
	os.Exit(3)
}

func (fakeDriver) Devices() ([]driver.Device, error) { return make([]driver.Device, 1), nil }

func (d fakeDriver) Open(ordinal int) (driver.Context, error) {
	switch {
	case d.state == "mismatched":
		return nil, &driver.Error{Call: "cuInit", Code: 803}
	case ordinal > 0:
		return nil, &driver.Error{Call: "cuDeviceGet", Code: driver.InvalidDevice}
	}
	return &fakeContext{Context: ptxsim.New()}, nil
}

// A fakeContext misbehaves as the name of a kernel tells it to.
type fakeContext struct {
	driver.Context
	sticky error
}

func (c *fakeContext) Load(image string) (driver.Module, error) {
	named := func(kernel string) bool { return strings.Contains(image, strconv.Quote(kernel)) }
	switch {
	case named("dies"):
		die()
	case named("hangs"):
		time.Sleep(time.Hour)
	case named("spoils"):
		c.sticky = &driver.Error{Call: "cuCtxSynchronize", Code: 719, Name: "CUDA_ERROR_LAUNCH_FAILED"}
	}
	if c.sticky != nil {
		return nil, c.sticky
	}
	return c.Context.Load(image)
}
