package gpu_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"kcheck/internal/interp"
	"kcheck/internal/interp/kerneltest"
	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/verify/internal/driver"
	"kcheck/verify/internal/gpu"
	"kcheck/verify/internal/ptx/ptxsim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openGPU(t testing.TB) driver.Context {
	t.Helper()
	d, err := driver.Load()
	if err != nil {
		t.Skip(err)
	}
	context, err := d.Open(0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { context.Close() })
	return context
}

func samples(generated int) []*sample {
	all := append(operationSamples(), kernelSamples()...)
	for seed := range generated {
		run := kerneltest.Generate(uint64(seed))
		run.Kernel.Name = fmt.Sprint("generated/", seed)
		all = append(all, &sample{generated: run})
	}
	return all
}

func TestSimulatorMatchesCPU(t *testing.T) {
	for _, s := range samples(100) {
		t.Run(s.name(), func(t *testing.T) { s.check(t, ptxsim.New()) })
	}
}

func TestGPUMatchesCPU(t *testing.T) {
	context := openGPU(t)
	for _, s := range append(samples(200), volumeCopy(100)) {
		t.Run(s.name(), func(t *testing.T) { s.check(t, context) })
	}
}

// TestAssembles compiles for the oldest GPUs and for the newest.
func TestAssembles(t *testing.T) {
	needAssembler(t)
	for _, s := range samples(10) {
		t.Run(s.name(), func(t *testing.T) {
			t.Parallel()
			program := s.program()
			job := must(gpu.Prepare(program, s.run(), gpu.Options{}))
			assemble(t, "sm_120", job.Screen)
			job, err := gpu.Prepare(program, s.run(), gpu.Options{Capability: 50})
			if strings.HasPrefix(s.name(), "warp/") { // which match values
				if err == nil || !strings.Contains(err.Error(), "compute capability 7.0") {
					t.Errorf("for an old GPU: %v", err)
				}
				return
			}
			assemble(t, "sm_50", must(job, err).PTX)
		})
	}
}

func needAssembler(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("ptxas"); err != nil {
		t.Skip(err)
	}
}

func assemble(t *testing.T, architecture, text string) {
	t.Helper()
	if text == "" {
		return
	}
	source := filepath.Join(t.TempDir(), "kernel.ptx")
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if log, err := exec.Command("ptxas", "-O1", "-arch", architecture, "-o", source+".cubin", source).CombinedOutput(); err != nil || len(log) > 0 {
		t.Errorf("%s: %v\n%.600s", architecture, err, log)
	}
}

// sent passes a value through gob, as on its way to or from a child process.
func sent[T any](value *T) *T {
	var wire bytes.Buffer
	received := new(T)
	must(0, gob.NewEncoder(&wire).Encode(value))
	return must(received, gob.NewDecoder(&wire).Decode(received))
}

// check runs the sample with and without screening, and compares with the CPU.
func (s *sample) check(t *testing.T, context driver.Context) {
	executor, device := gpu.NewExecutor(context), context.Device()
	defer executor.Close()
	program := s.program()
	job := sent(must(gpu.Prepare(program, s.run(), gpu.Options{KeepBuffers: true, Capability: 10*device.Major + device.Minor})))
	for _, job.Screen = range []string{job.Screen, ""} {
		result, err := executor.Execute(job)
		if err != nil {
			t.Fatal(err)
		}
		got := sent(result).Outcome(program, s.run())
		if s.expect == nil {
			s.compare(t, got, must(interp.Compile(s.run().Kernel, s.options).Run(t.Context(), s.run(), interp.Options{KeepBuffers: true})))
		} else if !s.expect(got) {
			t.Errorf("unexpected: timeout %v, unsupported %v, faults %+v", got.Timeout, got.Unsupported, got.Faults)
		}
		if t.Failed() {
			t.Fatalf("screened: %v", job.Screen != "")
		}
	}
}

func (s *sample) compare(t *testing.T, got, want *model.Outcome) {
	t.Helper()
	if want.Timeout != nil && got.Timeout != nil {
		return // after which a GPU starts no more blocks
	}
	for i, param := range s.run().Kernel.Params {
		if buffer := s.run().Args[i].Buffer; param.Array != nil {
			s.compareBuffer(t, param.Name, s.run().Buffers[buffer].Elem, got.Buffers[buffer], want.Buffers[buffer])
		}
	}
	got.Buffers, want.Buffers = nil, nil
	if !reflect.DeepEqual(got, want) {
		t.Errorf("outcomes differ:\n got %+v\nwant %+v", got, want)
	}
}

func (s *sample) compareBuffer(t *testing.T, name string, elem ir.Type, got, want []byte) {
	t.Helper()
	size, differences := int(elem.Size()), 0
	for at := 0; at < len(want) && differences < 3; at += size {
		if x, y := ir.Decode(elem, got[at:]), ir.Decode(elem, want[at:]); !s.agree(x, y) {
			t.Errorf("%s[%d] = %v (%#x), want %v (%#x)", name, at/size, x.Float(), x.Bits, y.Float(), y.Bits)
			differences++
		}
	}
}

func (s *sample) agree(got, want ir.Const) bool {
	x, y := got.Float(), want.Float()
	switch {
	case got == want, math.IsNaN(x) && math.IsNaN(y):
		return true
	case s.tolerance == 0 || !got.T.IsFloat() || y == 0 || math.IsInf(y, 0):
		return false
	case got.T != ir.F64: // a float64 within tolerance may round the other way
		return got.Stored()-want.Stored()+1 <= 2
	}
	return math.Abs(x-y) <= s.tolerance*math.Abs(y)
}
