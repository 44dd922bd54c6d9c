package lower

import (
	"strings"
	"testing"

	"kcheck/internal/interp"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// The interpreter knows idioms by their IR, so they are tested as they are lowered.
func TestReadsBesideAtomics(t *testing.T) {
	f := readFixture(t, "testdata/run/atomics.py")
	for _, k := range f.kernels {
		t.Run(k.Name, func(t *testing.T) {
			launch := launchOf(k, f.args[k]...)
			launch.Grid[0], launch.Block[0] = ir.Int(2), ir.Int(8)
			run, err := f.instances(t, k, launch)[0].Bindings[0].Settle(nil)
			if err != nil {
				t.Fatal(err)
			}
			outcome, err := interp.Compile(run.Kernel, flat.Options{Trace: true}).Run(t.Context(), run, interp.Options{Races: true, Steps: 1e6})
			if err != nil || len(outcome.Faults) > 0 || outcome.Timeout != nil || outcome.Unsupported != nil {
				t.Fatalf("error %v, outcome %+v", err, outcome)
			}
			if want := strings.HasPrefix(k.Name, "racy_"); want != (len(outcome.Races) > 0) {
				t.Errorf("races: %+v", outcome.Races)
			}
			for _, race := range outcome.Races {
				if writer, other := race.Writer(); writer.Kind != model.Update || other.Kind != model.Read {
					t.Errorf("the race is not between an update and a read: %+v", race)
				}
			}
		})
	}
}
