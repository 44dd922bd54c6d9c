package analyzer_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"kcheck/analyzer"
	"kcheck/internal/interp"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

var barrierCall = regexp.MustCompile(`cuda\.(syncthreads|syncwarp)\([^()]*\)`)

// TestRemovedBarriers takes each barrier in turn out of the good scripts. A
// race must be reported for nine in ten of those that a full run then shows to
// race, and for none of the others.
func TestRemovedBarriers(t *testing.T) {
	paths, err := filepath.Glob("../testdata/cases/*/*_good.py")
	if err != nil {
		t.Fatal(err)
	}
	var removed, racing, reported int
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		source, alone := string(data), filepath.Join(t.TempDir(), filepath.Base(path))
		for n, call := range barrierCall.FindAllStringIndex(source, -1) {
			if n == 0 && races(t, check(t, alone, source)) {
				t.Errorf("%s races with all its barriers", path)
			}
			result := check(t, alone, source[:call[0]]+"pass"+source[call[1]:])
			isReported := slices.ContainsFunc(result.Findings, func(f *model.Finding) bool { return f.Rule == "KC301" || f.Rule == "KC302" })
			removed++
			switch races := races(t, result); {
			case races && isReported:
				racing, reported = racing+1, reported+1
			case races:
				racing++
				t.Logf("%s: the race without barrier %d is missed", path, n+1)
			case isReported:
				t.Errorf("%s: a race is reported without barrier %d, but a full run has none", path, n+1)
			}
		}
	}
	t.Logf("%d barriers removed, %d of them race, %d of those are reported", removed, racing, reported)
	if racing < 10 || 10*reported < 9*racing {
		t.Errorf("%d of %d races are reported, want 90%% of at least 10", reported, racing)
	}
}

// races runs every thread of every launch. Open contents are 0, 1, 2, ..., so
// that threads do not store equal values by accident.
func races(t *testing.T, result *analyzer.Result) bool {
	launches, found := 0, false
	for _, instance := range result.Instances {
		program := interp.Compile(instance.IR, flat.Options{Trace: true})
		for _, binding := range instance.Bindings {
			run, err := binding.Settle(nil)
			if err != nil {
				t.Fatalf("%s: %v", instance.Kernel.Name, err)
			}
			for _, buffer := range run.Buffers {
				if buffer.MadeUp {
					buffer.Contents = model.Contents{Step: 1}
				}
			}
			outcome, err := program.Run(t.Context(), run, interp.Options{Races: true})
			if err != nil || outcome.Timeout != nil || outcome.Unsupported != nil {
				t.Fatalf("%s does not run to its end: %v, %+v", instance.Kernel.Name, err, outcome)
			}
			launches++
			found = found || slices.ContainsFunc(outcome.Races, func(r model.DataRace) bool { return !r.SameValue })
		}
	}
	if launches == 0 {
		t.Fatal("the script has no launch to run")
	}
	return found
}
