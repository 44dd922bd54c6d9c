package gpu_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"kcheck/analyzer"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
	"kcheck/verify/internal/gpu"
	"kcheck/verify/internal/ptx"
)

const speedScript = "testdata/speed.py"

// speedRuns returns the script's launches, by way of the whole analyzer.
func speedRuns(t testing.TB) (runs []*model.Run) {
	for _, instance := range must(analyzer.Check(t.Context(), analyzer.Options{Paths: []string{speedScript}})).Instances {
		if len(instance.Bindings) == 0 {
			t.Fatalf("%s has no launch", instance.Kernel.Name)
		}
		runs = append(runs, must(instance.Bindings[0].Settle(nil)))
	}
	return runs
}

func TestSpeedKernelsAssemble(t *testing.T) {
	needAssembler(t)
	runs := speedRuns(t)
	if len(runs) != 4 {
		t.Errorf("%d launches", len(runs))
	}
	for _, run := range runs {
		assemble(t, "sm_90", must(gpu.Prepare(flat.Compile(run.Kernel, flat.Options{}), run, gpu.Options{})).Screen)
	}
}

// BenchmarkGPUAgainstNumba times each kernel of the script on the device:
// unchecked under Numba, screened as a clean launch is, and recording as a
// faulty one is.
func BenchmarkGPUAgainstNumba(b *testing.B) {
	executor := gpu.NewExecutor(openGPU(b))
	defer executor.Close()
	numba := exec.Command(cmp.Or(os.Getenv("KCHECK_NUMBA_PYTHON"), "python"), speedScript)
	numba.Stderr = os.Stderr
	var unchecked map[string]float64
	must(0, json.Unmarshal(must(numba.Output()), &unchecked))

	for _, run := range speedRuns(b) {
		job := must(gpu.Prepare(flat.Compile(run.Kernel, flat.Options{}), run, gpu.Options{}))
		measure := func(b *testing.B) {
			var total time.Duration
			must(executor.Execute(job))
			for b.Loop() {
				result := must(executor.Execute(job))
				if ptx.Alarmed(result.Ledger) {
					b.Fatal("a check failed")
				}
				total += result.Elapsed
			}
			checked := 1000 * total.Seconds() / float64(b.N)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(checked, "checked-ms")
			b.ReportMetric(unchecked[run.Kernel.Name], "numba-ms")
			b.ReportMetric(checked/unchecked[run.Kernel.Name], "ratio")
		}
		b.Run(run.Kernel.Name+"/screened", measure)
		job.Screen = ""
		b.Run(run.Kernel.Name+"/recording", measure)
	}
}
