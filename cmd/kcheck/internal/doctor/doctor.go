// Package doctor examines this machine's CUDA driver, GPUs and JIT cache, and
// says how to mend what is wrong. It mends nothing itself.
package doctor

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"

	"kcheck/internal/model"
)

// A Report is the state of a machine.
type Report struct {
	Driver         Driver    `json:"driver"`
	VisibleDevices *string   `json:"cuda_visible_devices"` // nil if it is not set
	Devices        []Device  `json:"devices"`
	Cache          Cache     `json:"jit_cache"`
	Problems       []Problem `json:"problems"`
}

// Driver is the state of the CUDA driver.
type Driver struct {
	Loaded      bool                 `json:"loaded"`
	CUDAVersion string               `json:"cuda_version,omitempty"` // the newest that it supports
	Release     string               `json:"release,omitempty"`      // of the kernel module, on Linux
	Failure     *model.DriverFailure `json:"error,omitempty"`

	version int
	stopped bool // it hung or crashed
}

// A Device is a GPU, with the trials of a tiny kernel on it.
type Device struct {
	model.GPU
	CacheOn  Trial `json:"trial_cache_on"`
	CacheOff Trial `json:"trial_cache_off"`
}

// A Trial is one attempt to compile, link and launch a kernel. One that has
// neither passed nor failed was never reached.
type Trial struct {
	Passed  bool                 `json:"passed"`
	Failure *model.DriverFailure `json:"error,omitempty"`
}

// Examine probes the driver with the JIT cache on and off, and diagnoses it.
func Examine(ctx context.Context, child Child) (*Report, error) {
	// The cache is read first, since a trial adds to it.
	report := &Report{Cache: inspectCache(), Devices: []Device{}}
	if value, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
		report.VisibleDevices = &value
	}
	cacheOn, err := child.probe(ctx, "CUDA_CACHE_DISABLE=0")
	if err != nil {
		return nil, err
	}
	cacheOff := &model.Probe{}
	// In turn and not together, since a GPU may admit only one process.
	if len(cacheOn.GPUs) > 0 {
		if cacheOff, err = child.probe(ctx, "CUDA_CACHE_DISABLE=1"); err != nil {
			return nil, err
		}
	}
	report.record(cacheOn, cacheOff)
	report.Driver.Release = moduleRelease()
	report.Problems = diagnose(report, runtime.GOOS == "windows")
	return report, nil
}

// Healthy reports whether there is nothing to mend. A machine with no GPU is healthy.
func (r *Report) Healthy() bool {
	return !slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Severity != model.Note })
}

func (r *Report) record(cacheOn, cacheOff *model.Probe) {
	r.Driver = Driver{
		Loaded: cacheOn.Loaded, Failure: cacheOn.Failure,
		version: cacheOn.Version, stopped: cacheOn.Step != "" && cacheOn.Failure != nil,
	}
	if v := cacheOn.Version; v > 0 {
		r.Driver.CUDAVersion = fmt.Sprintf("%d.%d", v/1000, v%1000/10)
	}
	for i, gpu := range cacheOn.GPUs {
		device := Device{GPU: gpu.GPU, CacheOn: Trial{gpu.Passed, gpu.Failure}, CacheOff: Trial{Failure: cacheOff.Failure}}
		if i < len(cacheOff.GPUs) {
			device.CacheOff = Trial{cacheOff.GPUs[i].Passed, cacheOff.GPUs[i].Failure}
		}
		r.Devices = append(r.Devices, device)
	}
}

// moduleRelease returns a release such as "550.54.15", which the driver's API
// does not give, or "" if no NVIDIA kernel module is loaded.
func moduleRelease() string {
	text, _ := os.ReadFile("/proc/driver/nvidia/version")
	return regexp.MustCompile(`\b\d{3,}\.\d+(\.\d+)?`).FindString(string(text))
}
