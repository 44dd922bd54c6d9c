package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"kcheck/internal/model"
)

// A Problem is something wrong with the machine, or worth knowing about it.
type Problem struct {
	Kind     string         `json:"kind"` // a stable name, such as "watchdog"
	Severity model.Severity `json:"severity"`
	Message  string         `json:"message"`
	Help     string         `json:"help"`
	Command  string         `json:"command,omitempty"` // for sh, or PowerShell on Windows
}

const (
	oldestCUDA = 12000    // that current releases of numba-cuda support
	lowSpace   = 64 << 20 // too little disk for the cache to grow
	noDevice   = 100      // the driver's error when it sees no GPU
)

type diagnosis struct {
	*Report
	windows  bool
	problems []Problem
}

func diagnose(report *Report, windows bool) []Problem {
	d := &diagnosis{Report: report, windows: windows, problems: []Problem{}}
	d.checkDriver()
	d.checkVisibleDevices()
	for _, device := range report.Devices {
		d.checkDevice(device)
		d.checkTrials(device)
	}
	d.checkCache()
	return d.problems
}

func (d *diagnosis) add(kind string, severity model.Severity, mend remedy, format string, args ...any) {
	command := mend.sh
	if d.windows {
		command = mend.powershell
	}
	d.problems = append(d.problems, Problem{kind, severity, fmt.Sprintf(format, args...), mend.help, command})
}

func (d *diagnosis) checkDriver() {
	failure := d.Driver.Failure
	switch {
	case d.Driver.stopped:
		d.add("driver-failed", model.Error, restart, "the driver does not work: %s", failure.Message)
	case d.seesNoGPU():
		d.add("no-gpu", model.Note, workWithoutGPU, "no GPU is available")
	case failure != nil:
		d.add("driver-failed", model.Error, remedyFor(failure), "the driver does not start: %s", failure.Message)
	}
	if v := d.Driver.version; 0 < v && v < oldestCUDA {
		d.add("old-driver", model.Warning, updateDriver,
			"the driver is old: it supports CUDA %s, and numba-cuda needs %d or later", d.Driver.CUDAVersion, oldestCUDA/1000)
	}
}

// seesNoGPU tells a machine that has no GPU to offer from a broken one.
func (d *diagnosis) seesNoGPU() bool {
	failure := d.Driver.Failure
	return len(d.Devices) == 0 && (!d.Driver.Loaded || failure == nil || failure.Code == noDevice)
}

func (d *diagnosis) checkVisibleDevices() {
	if d.VisibleDevices == nil || !d.Driver.Loaded {
		return
	}
	value := *d.VisibleDevices
	named := len(strings.FieldsFunc(value, func(r rune) bool { return r == ',' }))
	switch found := len(d.Devices); {
	case d.seesNoGPU():
		d.add("hidden-devices", model.Warning, showAllDevices, "CUDA_VISIBLE_DEVICES=%q leaves no GPU visible", value)
	case 0 < found && found < named:
		d.add("hidden-devices", model.Warning, showAllDevices,
			"CUDA_VISIBLE_DEVICES=%q names %d GPUs, but the driver found %d: it stops at the first entry that is wrong", value, named, found)
	}
}

func (d *diagnosis) checkDevice(gpu Device) {
	if gpu.Watchdog {
		mend := liftWatchdog
		if d.windows {
			mend = lengthenWatchdog
		}
		d.add("watchdog", model.Warning, mend, "GPU %d has a watchdog, which ends a kernel that runs for a few seconds with error 702 or 719", gpu.Ordinal)
	}
	switch gpu.ComputeMode {
	case model.ProhibitedMode:
		d.add("compute-mode", model.Error, shareDevice, "GPU %d is in prohibited mode, so no process may use it", gpu.Ordinal)
	case model.ExclusiveMode:
		d.add("compute-mode", model.Note, shareDevice, "GPU %d is in exclusive mode, so a second process gets error 46", gpu.Ordinal)
	}
	if free := gpu.FreeMemory; free != nil && *free < gpu.TotalMemory/20 {
		d.add("low-memory", model.Warning, findUsers, "GPU %d has only %s free of %s", gpu.Ordinal, size(*free), size(gpu.TotalMemory))
	}
}

func (d *diagnosis) checkTrials(gpu Device) {
	failure := cmp.Or(gpu.CacheOff.Failure, gpu.CacheOn.Failure)
	switch {
	case failure == nil || gpu.ComputeMode == model.ProhibitedMode:
	case gpu.CacheOff.Passed:
		severity := model.Error
		if d.Cache.Disabled {
			severity = model.Note
		}
		d.add("damaged-cache", severity, clearCache(d.Cache), "a kernel fails on GPU %d only with the JIT cache on: %s", gpu.Ordinal, failure.Message)
	default:
		d.add("trial-failed", model.Error, remedyFor(failure), "a kernel fails on GPU %d: %s", gpu.Ordinal, failure.Message)
	}
}

func (d *diagnosis) checkCache() {
	const cost = "so kernels are compiled anew in every run, or fail with error 999"
	// With no GPU, the cache of this machine harms nobody yet.
	severity := model.Warning
	if d.seesNoGPU() {
		severity = model.Note
	}
	switch cache := d.Cache; {
	case cache.Disabled:
		d.add("cache-disabled", model.Note, enableCache, "the JIT cache is off, so kernels are compiled anew in every run")
	case cache.Path == "":
		d.add("unwritable-cache", severity, moveCache, "the JIT cache has no home directory to live in, %s", cost)
	case !cache.Writable:
		d.add("unwritable-cache", severity, reclaimCache(cache), "the JIT cache cannot be written at %s, %s", cache.Obstacle, cost)
	case cache.FreeSpace != nil && *cache.FreeSpace < lowSpace:
		d.add("full-disk", severity, moveCache, "the JIT cache's disk has only %s free, %s", size(*cache.FreeSpace), cost)
	}
}
