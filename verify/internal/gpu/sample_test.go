package gpu_test

import (
	"encoding/binary"

	"kcheck/internal/interp/kerneltest"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// A sample is a kernel with its launch.
type sample struct {
	*kerneltest.Builder // nil for a generated one
	generated           *model.Run

	options flat.Options
	// tolerance is the relative difference allowed between float64 results.
	tolerance float64
	// expect, if set, replaces the comparison with the CPU, for kernels whose
	// results CUDA leaves undefined.
	expect func(*model.Outcome) bool
}

func newSample(name string, blocks, threads int64) *sample {
	s := &sample{Builder: kerneltest.Linear(blocks, threads)}
	s.run().Kernel.Name = name
	return s
}

func (s *sample) run() *model.Run {
	if s.generated != nil {
		return s.generated
	}
	return s.Run()
}

func (s *sample) name() string { return s.run().Kernel.Name }

func (s *sample) program() *flat.Program { return flat.Compile(s.run().Kernel, s.options) }

var (
	threadX  = kerneltest.Read(ir.ThreadIdx, 0)
	gridX    = kerneltest.Grid(0)
	fullMask = ir.IntOf(ir.U32, -1)

	zeros    = &model.Contents{}
	counting = &model.Contents{Start: 1, Step: 1}
)

// op takes an expression or an int for y.
func op(x ir.Expr, operator ir.Op, y any) ir.Expr {
	if n, ok := y.(int); ok {
		y = ir.Int(int64(n))
	}
	return kerneltest.Op(x, operator, y.(ir.Expr))
}

func multipleOf(n int, x ir.Expr) ir.Expr { return op(op(x, ir.Mod, n), ir.Eq, 0) }

func encode(values []ir.Const) (data []byte) {
	for _, value := range values {
		data = append(data, binary.LittleEndian.AppendUint64(nil, value.Stored())[:value.T.Size()]...)
	}
	return data
}

func (s *sample) threads() int64 { return s.run().Grid.Count() * s.run().Block.Count() }

// perThread returns the thread's element of a new array.
func (s *sample) perThread(name string, t ir.Type, contents *model.Contents) *ir.Access {
	return s.At(s.Array(name, t, contents, s.threads()), gridX)
}

// input gives each thread one of values.
func (s *sample) input(values []ir.Const) *ir.Var {
	return s.Load(s.perThread("input", values[0].T, &model.Contents{Data: encode(values)}))
}

func (s *sample) output(name string, value ir.Expr) {
	s.Store(s.perThread(name, value.Type(), zeros), value)
}

func (s *sample) scalar(value ir.Const) *ir.Var {
	return s.Scalar("scalar", model.Argument{Scalar: value})
}

func (s *sample) exitIf(cond ir.Expr) { s.If(cond, func() { s.Add(&ir.Exit{}) }) }

func (s *sample) reduce(operator ir.Op, predicate ir.Expr) *ir.Var {
	barrier := s.Sync(ir.BlockScope)
	barrier.Reduce, barrier.Predicate, barrier.Dst = operator, predicate, s.Var(ir.I32)
	return barrier.Dst
}

// exchange adds a warp operation, and outputs its result.
func (s *sample) exchange(operation ir.WarpOp, result ir.Type, mask, value, lane ir.Expr) {
	dst := s.Var(result)
	s.Add(&ir.Warp{Op: operation, Dst: dst, Mask: mask, Value: value, Lane: lane})
	s.output(string(operation), dst)
}
