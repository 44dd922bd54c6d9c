package gpu_test

import (
	"errors"
	"strings"
	"testing"

	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
	"kcheck/verify/internal/driver"
	"kcheck/verify/internal/gpu"
	"kcheck/verify/internal/ptx"
	"kcheck/verify/internal/ptx/ptxsim"
)

func (s *sample) execute(executor *gpu.Executor) (*model.Outcome, error) {
	program := s.program()
	job, err := gpu.Prepare(program, s.run(), gpu.Options{})
	if err != nil {
		return nil, err
	}
	result, err := executor.Execute(job)
	if err != nil {
		return nil, err
	}
	return result.Outcome(program, s.run()), nil
}

func storeAt(index int64) *sample {
	s := newSample("store", 1, 1)
	s.Store(s.At(s.Array("a", ir.I64, zeros, 1000), s.scalar(ir.Int(index))), gridX)
	return s
}

func TestModulesAreSharedAndMemoryIsFreed(t *testing.T) {
	context := ptxsim.New()
	executor := gpu.NewExecutor(context)
	for _, test := range []struct{ index, faults, loads int }{{1, 0, 1}, {2, 0, 1}, {1000, 1, 2}, {-1, 0, 2}, {-1001, 1, 2}} {
		outcome := must(storeAt(int64(test.index)).execute(executor))
		if len(outcome.Faults) != test.faults || context.Loads != test.loads || context.Used != 0 {
			t.Errorf("%+v: got %d faults and %d loads, with %d bytes in use", test, len(outcome.Faults), context.Loads, context.Used)
		}
	}
}

func TestExecutorOutlivesItsCache(t *testing.T) {
	executor := gpu.NewExecutor(ptxsim.New())
	for threads := range int64(200) {
		s := storeAt(0)
		s.run().Block[0] = threads%70 + 1
		if _, err := s.execute(executor); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, change := range map[string]func(*sample){
		"below 1":            func(s *sample) { s.run().Grid[1] = 0 },
		"block is too large": func(s *sample) { s.run().Block = model.Dim3{32, 32, 2} },
		"grid is too large":  func(s *sample) { s.run().Grid[2] = 1 << 16 },
		"too many threads":   func(s *sample) { s.run().Block = model.Dim3{1 << 32, 1 << 32, 1} },
		"-1 bytes of shared": func(s *sample) { s.run().SharedBytes = -1 },
		"more local memory":  func(s *sample) { s.Declare("huge", ir.Local, ir.I8, 1<<40, 1<<40) },
		"a block may have":   func(s *sample) { s.Declare("large", ir.Shared, ir.I8, 1<<17) },
		"1024 MiB are free":  func(s *sample) { s.run().Buffers[0].Size = 1 << 46 },
		"too many arguments": func(s *sample) { s.run().Buffers = append(s.run().Buffers, make([]*model.Buffer, 600)...) },
	} {
		s := storeAt(0)
		change(s)
		if _, err := s.execute(gpu.NewExecutor(ptxsim.New())); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// crowded has had its free memory taken by another process.
type crowded struct{ driver.Context }

func (crowded) Alloc(int64) (driver.Pointer, error) {
	return 0, &driver.Error{Call: "cuMemAlloc", Code: driver.OutOfMemory}
}

func TestFailedAllocation(t *testing.T) {
	if _, err := storeAt(0).execute(gpu.NewExecutor(crowded{ptxsim.New()})); !errors.Is(err, gpu.ErrMemory) {
		t.Errorf("got %v", err)
	}
}

func TestFillAssembles(t *testing.T) {
	needAssembler(t)
	for elem := ir.Bool; elem <= ir.F64; elem++ {
		assemble(t, "sm_50", ptx.Fill(elem))
	}
}

func TestGPUCountsTheVolumeCopysThreads(t *testing.T) {
	outcome := must(volumeCopy(100).execute(gpu.NewExecutor(openGPU(t))))
	if got := outcome.GroupThreads[0]; got != 104*104*104-100*100*100 {
		t.Errorf("%d threads fault", got)
	}
}

// Were each wave of blocks to burn its fuel, this would take hours.
func TestGPUEndsAHugeEndlessLaunch(t *testing.T) {
	s := newSample("endless", 1<<22, 256)
	s.Loop(func(ir.Label) {})
	if outcome := must(s.execute(gpu.NewExecutor(openGPU(t)))); outcome.Timeout == nil {
		t.Errorf("got %+v", outcome)
	}
}

func BenchmarkPrepare(b *testing.B) {
	s := volumeCopy(100)
	program := flat.Compile(s.run().Kernel, flat.Options{})
	for b.Loop() {
		must(gpu.Prepare(program, s.run(), gpu.Options{}))
	}
}
