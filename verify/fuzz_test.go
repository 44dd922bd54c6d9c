package verify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcheck/analyzer"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
	"kcheck/verify/internal/ptx"
)

// FuzzSourceToPTX takes whatever parses through the analysis to the PTX of each
// launch that would run. The emitter may refuse a kernel, but nothing may panic.
func FuzzSourceToPTX(f *testing.F) {
	seeds, _ := filepath.Glob("../testdata/cases/*/*.py")
	if len(seeds) == 0 {
		f.Fatal("no sample cases")
	}
	for _, path := range seeds {
		source, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(source)
	}
	path := filepath.Join(f.TempDir(), "fuzz.py")
	f.Fuzz(func(t *testing.T, source []byte) {
		result, err := analyzer.Check(t.Context(), analyzer.Options{Paths: []string{path}, Overlay: map[string][]byte{path: source}})
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range result.Errors {
			if strings.Contains(e.Message, "internal error") {
				t.Error(e.Message)
			}
		}
		session := NewSession(Start(Options{Device: CPU}), result, &result.Report)
		for _, instance := range result.Instances {
			var p plan
			session.planLaunches(&p, instance)
			emitWithEveryCheck(t, standIn(instance.IR))
			for _, trial := range p.trials[:min(len(p.trials), 4)] {
				emitWithEveryCheck(t, trial.run)
			}
		}
	})
}

func emitWithEveryCheck(t *testing.T, run *model.Run) {
	var sites []ir.Span
	ir.Walk(run.Kernel.Body, func(s ir.Stmt) {
		if access := ir.Accessed(s); access != nil {
			sites = append(sites, access.Span)
		}
	})
	program := flat.Compile(run.Kernel, flat.Options{Groups: [][]ir.Span{sites}, Wraps: sites})
	for _, options := range []ptx.Options{{}, {Screen: true}} {
		if module, err := ptx.Compile(program, run, options); err == nil && !strings.Contains(module.Text, ".entry") {
			t.Errorf("the PTX of `%s` has no entry", run.Kernel.Name)
		}
	}
}
