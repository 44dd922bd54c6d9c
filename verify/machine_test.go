package verify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"kcheck/internal/model"
)

// startFake starts a machine on a fake driver. The function that it returns
// closes the machine, demands that no child is left, and says how many there were.
func startFake(t *testing.T, state string, options Options) (*Machine, func() int) {
	log := filepath.Join(t.TempDir(), "children")
	options.Worker = []string{os.Args[0], "fake-gpu", state, log}
	machine := Start(options)
	t.Cleanup(machine.Close)
	return machine, func() int {
		machine.Close()
		ids, _ := os.ReadFile(log)
		children := strings.Fields(string(ids))
		for _, id := range children {
			pid, _ := strconv.Atoi(id)
			if child, err := os.FindProcess(pid); err == nil && child.Signal(syscall.Signal(0)) == nil {
				t.Errorf("child %d is still alive", pid)
			}
		}
		return len(children)
	}
}

func TestReady(t *testing.T) {
	for _, test := range []struct {
		state         string
		options       Options
		fallback, err string
	}{
		{"working", Options{Device: GPU}, "", "<nil>"},
		{"absent", Options{Device: Auto}, "", "<nil>"},
		{"absent", Options{Device: GPU}, "", "no CUDA driver: libcuda.so.1 was not found"},
		{"mismatched", Options{Device: Auto}, "cuInit failed with error 803", "<nil>"},
		{"crashing", Options{Device: GPU}, "", "the GPU process died (exit status 3: segmentation violation)"},
		{"working", Options{Device: GPU, GPU: 2}, "", "there is no GPU 2: the driver sees 1, numbered from 0"},
	} {
		machine, _ := startFake(t, test.state, test.options)
		if fallback, err := machine.Ready(t.Context()); fallback != test.fallback || fmt.Sprint(err) != test.err {
			t.Errorf("a %s driver and %+v: got %q and %v", test.state, test.options, fallback, err)
		}
	}
}

// launches returns a program that launches kernels with the given names.
func launches(names ...string) string {
	var program strings.Builder
	for _, name := range names {
		size := 8
		if name == "huge" {
			size = 1 << 40
		}
		fmt.Fprintf(&program, "@cuda.jit\ndef %[1]s(a):\n    a[0] = 1\n%[1]s[1, 1](cuda.device_array(%d))\n", name, size)
	}
	return program.String()
}

func TestOtherKernelsRunAfterAFailure(t *testing.T) {
	for _, test := range []struct {
		kernel   string
		status   model.Status
		detail   string
		children int
	}{
		{"harmless", model.Clean, "", 1},
		{"huge", model.Unsupported, "memory", 1},
		{"spoils", model.Unsupported, "error 719 (CUDA_ERROR_LAUNCH_FAILED)", 2},
		{"dies", model.Unsupported, "the GPU process died (exit status 3: segmentation violation)", 2},
		{"hangs", model.Timeout, "it did not end within 3s (--timeout)", 2},
	} {
		t.Run(test.kernel, func(t *testing.T) {
			t.Parallel()
			options := Options{Device: GPU}
			if test.status == model.Timeout {
				options.Timeout = 3 * time.Second
			}
			machine, finish := startFake(t, "working", options)
			_, runs := verifyProgram(t.Context(), t, machine, launches("before", test.kernel, "after"))
			if len(runs) != 3 || runs[0].Status != model.Clean || runs[2].Status != model.Clean || runs[2].Device != "gpu" {
				t.Fatalf("launches: %+v", runs)
			}
			if runs[1].Status != test.status || !strings.Contains(runs[1].Detail, test.detail) {
				t.Errorf("got %s: %s", runs[1].Status, runs[1].Detail)
			}
			if children := finish(); children != test.children {
				t.Errorf("%d children were started, want %d", children, test.children)
			}
		})
	}
}

func TestInterruptionLeavesNoChild(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	machine, finish := startFake(t, "working", Options{Device: GPU, Timeout: time.Hour, Progress: func(kernel string) {
		if kernel == "hangs" {
			time.AfterFunc(50*time.Millisecond, interrupt)
		}
	}})
	_, runs := verifyProgram(ctx, t, machine, launches("before", "hangs", "after"))
	if children := finish(); len(runs) != 1 || children != 1 {
		t.Errorf("%d children, and launches %+v", children, runs)
	}
}

func TestOneBlockStandsInForALaunchTooLarge(t *testing.T) {
	machine, _ := startFake(t, "working", Options{Device: GPU})
	findings, runs := verifyProgram(t.Context(), t, machine, `
@cuda.jit
def fill(a):
    a[cuda.grid(1)] = 0
fill[10**9 + 1, 1024](cuda.device_array(1024 * 10**9 + 1000))
`)
	got := findings[0].Verify
	if got.Status != model.Confirmed || got.Threads != 24 || !strings.Contains(got.Detail, "only the witness's block") || runs[0].Ran() {
		t.Errorf("got %+v and %+v", got, runs)
	}
}
