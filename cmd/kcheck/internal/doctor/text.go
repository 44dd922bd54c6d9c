package doctor

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"kcheck/cmd/kcheck/internal/output"
)

// A page is text in which nothing from the machine can act on a terminal.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(output.Printable(fmt.Sprintf(format, args...)) + "\n")
}

// Text returns the report for a terminal.
func (r *Report) Text() string {
	p := new(page)
	p.driver(r.Driver)
	visible := "not set"
	if r.VisibleDevices != nil {
		visible = strconv.Quote(*r.VisibleDevices)
	}
	p.line("CUDA_VISIBLE_DEVICES: %s", visible)
	for _, device := range r.Devices {
		p.device(device)
	}
	p.cache(r.Cache)
	for _, problem := range r.Problems {
		p.line("")
		p.line("%s: %s", problem.Severity, problem.Message)
		p.line("  help: %s", problem.Help)
		if problem.Command != "" {
			p.line("    $ %s", problem.Command)
		}
	}
	if len(r.Problems) == 0 {
		p.line("")
		p.line("No problems found.")
	}
	return p.String()
}

func (p *page) driver(d Driver) {
	state := "not loaded"
	if d.Loaded {
		state = "loaded"
	}
	if d.CUDAVersion != "" {
		state += ", supports CUDA " + d.CUDAVersion
	}
	if d.Release != "" {
		state += ", kernel module " + d.Release
	}
	p.line("Driver: %s", state)
	if d.Failure != nil {
		p.line("  %s", d.Failure.Message)
	}
}

func (p *page) device(d Device) {
	p.line("GPU %d: %s", d.Ordinal, d.Name)
	p.line("  compute capability: %s, %d multiprocessors", d.Capability, d.Multiprocessors)
	p.line("  memory:             %s free of %s", optionalSize(d.FreeMemory), size(d.TotalMemory))
	p.line("  largest block:      %d threads, within %s", d.MaxThreads, dimensions(d.MaxBlock))
	p.line("  largest grid:       %s", dimensions(d.MaxGrid))
	p.line("  shared memory:      %s a block", size(d.SharedMemory))
	p.line("  constant memory:    %s", size(d.ConstantMemory))
	p.line("  compute mode:       %s", d.ComputeMode)
	p.line("  watchdog:           %s", yesNo(d.Watchdog))
	p.line("  kernel, cache on:   %s", d.CacheOn.outcome())
	p.line("  kernel, cache off:  %s", d.CacheOff.outcome())
}

func (p *page) cache(c Cache) {
	p.line("JIT cache: %s", cmp.Or(c.Path, "nowhere"))
	if c.Exists {
		p.line("  size:               %s", size(c.Size))
		p.line("  owner:              %s", cmp.Or(c.Owner, "unknown"))
	} else {
		p.line("  size:               not created yet")
	}
	p.line("  writable:           %s", yesNo(c.Writable))
	p.line("  free space:         %s", optionalSize(c.FreeSpace))
}

func (t Trial) outcome() string {
	switch {
	case t.Passed:
		return "compiled, linked and ran"
	case t.Failure != nil:
		return t.Failure.Message
	}
	return "not tried"
}

func size(bytes int64) string {
	value, units := float64(bytes), []string{"bytes", "KiB", "MiB", "GiB", "TiB"}
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + units[0]
}

func optionalSize(bytes *int64) string {
	if bytes == nil {
		return "unknown"
	}
	return size(*bytes)
}

func dimensions(d [3]int64) string { return fmt.Sprintf("%d x %d x %d", d[0], d[1], d[2]) }

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
