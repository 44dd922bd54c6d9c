package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcheck/internal/model"
)

func healthyReport() *Report {
	return &Report{
		Driver: Driver{Loaded: true, version: 12090},
		Devices: []Device{{
			GPU:     model.GPU{ComputeMode: model.DefaultMode, TotalMemory: 8 << 30, FreeMemory: new(int64(7 << 30))},
			CacheOn: Trial{Passed: true}, CacheOff: Trial{Passed: true},
		}},
		Cache: Cache{Path: "/home/o'neil/.nv/ComputeCache", Exists: true, Writable: true, FreeSpace: new(int64(1 << 40))},
	}
}

func TestDiagnose(t *testing.T) {
	failed := Trial{Failure: &model.DriverFailure{Code: 999}}
	for _, test := range []struct {
		name    string
		windows bool
		spoil   func(*Report)
		want    string // the start of the only problem: its severity, kind and command
	}{
		{"damaged cache", false, func(r *Report) { r.Devices[0].CacheOn = failed },
			`error damaged-cache rm -rf '/home/o'\''neil/.nv/ComputeCache'`},
		{"damaged cache on Windows", true, func(r *Report) { r.Devices[0].CacheOn = failed },
			`error damaged-cache Remove-Item -Recurse -LiteralPath '/home/o''neil/.nv/ComputeCache'`},
		{"a folder of the user's choice is never removed", false, func(r *Report) { r.Devices[0].CacheOn, r.Cache.Moved = failed, true },
			"error damaged-cache export CUDA_CACHE_PATH="},
		{"a failure without the cache is not the cache's", false, func(r *Report) { r.Devices[0].CacheOn, r.Devices[0].CacheOff = failed, failed },
			"error trial-failed sudo reboot"},
		{"cache left by root", false, func(r *Report) { r.Cache.Writable, r.Cache.Obstacle = false, filepath.Clean(r.Cache.Path) },
			"warning unwritable-cache sudo chown -R"},
		{"read-only home", false, func(r *Report) { r.Cache.Writable, r.Cache.Obstacle = false, "/home" },
			"warning unwritable-cache export CUDA_CACHE_PATH="},
		{"no home", false, func(r *Report) { r.Cache = Cache{} }, "warning unwritable-cache export"},
		{"full disk", false, func(r *Report) { r.Cache.FreeSpace = new(int64(4096)) }, "warning full-disk export"},
		{"cache off", false, func(r *Report) { r.Cache.Disabled = true }, "note cache-disabled unset"},
		{"watchdog on Windows", true, func(r *Report) { r.Devices[0].Watchdog = true }, "warning watchdog reg add"},
		{"exclusive mode", false, func(r *Report) { r.Devices[0].ComputeMode = model.ExclusiveMode }, "note compute-mode sudo nvidia-smi"},
		{"prohibited mode explains the failed trials", false, func(r *Report) {
			r.Devices[0] = Device{model.GPU{ComputeMode: model.ProhibitedMode}, failed, failed}
		}, "error compute-mode sudo nvidia-smi"},
		{"full GPU", false, func(r *Report) { r.Devices[0].FreeMemory = new(int64(1 << 20)) }, "warning low-memory nvidia-smi"},
		{"a listed GPU is missing", false, func(r *Report) { r.VisibleDevices = new("0,7") }, "warning hidden-devices unset"},
		{"no driver", false, func(r *Report) { r.Driver, r.Devices = Driver{Failure: &model.DriverFailure{}}, nil }, "note no-gpu"},
	} {
		report := healthyReport()
		test.spoil(report)
		var got []string
		for _, p := range diagnose(report, test.windows) {
			got = append(got, fmt.Sprint(p.Severity, " ", p.Kind, " ", p.Command))
		}
		if len(got) != 1 || !strings.HasPrefix(got[0], test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
	if problems := diagnose(healthyReport(), false); len(problems) > 0 {
		t.Errorf("a healthy machine has %+v", problems)
	}
}

func TestInspectCache(t *testing.T) {
	dir := t.TempDir()
	index := filepath.Join(dir, "index")
	if err := os.WriteFile(index, make([]byte, 1500), 0o600); err != nil {
		t.Fatal(err)
	}
	inspect := func(path string) Cache {
		t.Setenv("CUDA_CACHE_PATH", path)
		return inspectCache()
	}
	if c := inspect(dir); !c.Exists || !c.Writable || c.Size != 1500 || c.Owner == "" || c.FreeSpace == nil {
		t.Errorf("a cache in use: %+v", c)
	}
	if c := inspect(filepath.Join(dir, "new", "cache")); c.Exists || !c.Writable {
		t.Errorf("a cache that can be created: %+v", c)
	}
	if c := inspect(filepath.Join(index, "cache")); c.Exists || c.Writable || c.Obstacle != index {
		t.Errorf("a cache below a file: %+v", c)
	}
	if names, _ := filepath.Glob(filepath.Join(dir, "*")); !slices.Equal(names, []string{index}) {
		t.Errorf("inspecting left %q", names)
	}
}
