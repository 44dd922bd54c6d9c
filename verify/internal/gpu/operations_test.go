package gpu_test

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"kcheck/internal/ir"
)

// This file makes samples that apply every operation to every type.

func edgeValues(t ir.Type) (values []ir.Const) {
	if t.IsFloat() {
		for _, x := range []float64{0, math.Copysign(0, -1), 0.3, -0.75, 1, -1, 2, 2.5, -7, 20.125, 300.5, -40000.25, 5e9, -1e19, 0x1p-130, math.Inf(1), math.Inf(-1), math.NaN()} {
			values = append(values, ir.FloatOf(t, x))
		}
		return values
	}
	top := int64(1) << (8*t.Size() - 1)
	for _, x := range []int64{0, 1, -1, 2, 3, -7, 8, 31, 33, 64, 1<<32 + 1, 0x123456789abcdef, top, top - 1} {
		values = append(values, ir.Int(x).To(t))
	}
	return values
}

// allPairs starts a sample in which the threads have every pair of edge values.
func allPairs(name string, t ir.Type) (s *sample, x, y *ir.Var) {
	values := edgeValues(t)
	var xs, ys []ir.Const
	for _, value := range values {
		xs, ys = append(xs, slices.Repeat([]ir.Const{value}, len(values))...), append(ys, values...)
	}
	s = newSample(name+"/"+t.String(), int64(len(values)), int64(len(values)))
	return s, s.input(xs), s.input(ys)
}

func applies(operator ir.Op, t ir.Type) bool {
	logical := operator == ir.And || operator == ir.Or || operator == ir.Xor || operator == ir.Not
	switch {
	case t == ir.Bool:
		return logical || operator.IsComparison()
	case t.IsFloat():
		return !logical && operator != ir.Shl && operator != ir.Shr
	}
	return operator != ir.Div
}

func operatorSample(t ir.Type) *sample {
	s, x, y := allPairs("operators", t)
	for operator := ir.Add; operator <= ir.Abs; operator++ {
		name := fmt.Sprint("operator ", operator)
		switch {
		case !applies(operator, t), operator == ir.Pow && t.IsFloat():
		case operator >= ir.Neg:
			s.output(name, &ir.Unary{Op: operator, X: x})
		default:
			s.output(name, op(x, operator, y))
		}
	}
	for to := ir.Bool; to <= ir.F64; to++ {
		s.output("to "+to.String(), ir.NewConvert(to, x))
	}
	argument := s.scalar(edgeValues(t)[5])
	s.output("select", &ir.Select{Cond: multipleOf(2, gridX), Then: x, Else: argument})
	return s
}

// knownOperandSample has constants and small ranges, which get cheaper code.
func knownOperandSample(t ir.Type) *sample {
	s, x, _ := allPairs("known operands", t)
	small, positive := ir.NewConvert(t, op(gridX, ir.Sub, 90)), ir.NewConvert(t, op(threadX, ir.Add, 1))
	constant := func(n int64) ir.Expr { return ir.Int(n).To(t) }
	for _, operator := range []ir.Op{ir.Sub, ir.Mul, ir.FloorDiv, ir.Mod, ir.Min, ir.Shl, ir.Shr, ir.Lt} {
		for i, pair := range [][2]ir.Expr{{x, constant(8)}, {x, constant(-1)}, {constant(-7), x}, {small, positive}, {positive, small}, {small, constant(1 << 30)}} {
			if applies(operator, t) {
				s.output(fmt.Sprint("operator ", operator, " of pair ", i), op(pair[0], operator, pair[1]))
			}
		}
	}
	s.output("square", op(x, ir.Pow, 2))
	return s
}

var bitFunctions = []string{"popc", "clz", "ffs", "brev"}

func bitSample(t ir.Type) *sample {
	s, x, _ := allPairs("bits", t)
	for _, name := range bitFunctions {
		s.output(name, &ir.Math{Func: name, T: t, Args: []ir.Expr{x}})
	}
	for to := ir.I8; to <= ir.F64; to++ {
		if to.Size() == t.Size() {
			s.output("bitcast to "+to.String(), &ir.Math{Func: "bitcast", T: to, Args: []ir.Expr{x}})
		}
	}
	return s
}

func mathSample(t ir.Type) *sample {
	s, x, y := allPairs("math", t)
	s.tolerance = 1e-12 // most of it for Go's functions; libm's own tests are stricter
	for _, name := range slices.Sorted(maps.Keys(ir.MathArity)) {
		call := &ir.Math{Func: name, T: t, Args: []ir.Expr{x, y, x}[:ir.MathArity[name]]}
		switch name {
		case "isnan", "isinf", "isfinite":
			call.T = ir.Bool
		case "exponent":
			call.T = ir.I32
		case "ldexp":
			call.Args[1] = ir.NewConvert(ir.I32, y)
		case "nextafter": // which in Go alone ignores the sign of a zero y
			call.Args[1] = op(y, ir.Add, 3)
		case "lgamma": // which Go alone makes negative at -Inf
			call.Args[0] = op(x, ir.Max, -9)
		}
		if name != "bitcast" && !slices.Contains(bitFunctions, name) && (name != "nextafter" || t != ir.F16) {
			s.output(name, call)
		}
	}
	s.output("pow", op(x, ir.Pow, y))
	return s
}

var (
	floatAtomics   = []ir.AtomicOp{ir.AtomicAdd, ir.AtomicSub, ir.AtomicMin, ir.AtomicMax, ir.AtomicNanMin, ir.AtomicNanMax, ir.AtomicExch}
	integerAtomics = append([]ir.AtomicOp{ir.AtomicAnd, ir.AtomicOr, ir.AtomicXor, ir.AtomicCAS}, floatAtomics...)
)

// atomicSample gives each thread an element of its own for each operation, and
// then has all of them contend for one.
func atomicSample(t ir.Type, space ir.Space) *sample {
	s, x, y := allPairs(fmt.Sprint("atomics in space ", space), t)
	operations := integerAtomics
	switch {
	case t.IsFloat():
		operations = floatAtomics
		// The hardware's atomic addition flushes subnormals, for Numba too.
		for _, v := range []*ir.Var{x, y} {
			s.If(op(&ir.Unary{Op: ir.Abs, X: v}, ir.Lt, ir.FloatOf(t, 0.01)), func() { s.Set(v, ir.Int(0)) })
		}
	case t.IsUnsigned():
		operations = append([]ir.AtomicOp{ir.AtomicInc, ir.AtomicDec}, operations...)
	}
	element := s.perThread("element", t, zeros)
	if space != ir.Global {
		element = s.At(s.Declare("element", space, t, s.run().Block[0]), threadX)
	}
	for _, operation := range operations {
		s.Store(element, x)
		s.output("before "+string(operation), s.Atomic(operation, element, y))
		s.output("after "+string(operation), s.Load(element))
	}
	for _, operation := range []ir.AtomicOp{ir.AtomicAdd, ir.AtomicMax} {
		s.Atomic(operation, s.At(s.Array("contended "+string(operation), t, zeros, 3), op(gridX, ir.Mod, 3)), threadX)
	}
	return s
}

// warpSample has a block whose last warp is partial, and a lane that leaves early.
func warpSample(t ir.Type) *sample {
	s := newSample("warp/"+t.String(), 2, 72)
	s.exitIf(op(threadX, ir.Eq, 40))
	value := ir.NewConvert(t, op(op(gridX, ir.FloorDiv, 8), ir.Mul, ir.Int(-0x100000001)))
	lane := ir.NewConvert(ir.I32, op(threadX, ir.Mod, 37))
	for _, operation := range []ir.WarpOp{ir.ShuffleIndex, ir.ShuffleUp, ir.ShuffleDown, ir.ShuffleXor} {
		s.exchange(operation, t, fullMask, value, lane)
	}
	s.exchange(ir.MatchAny, ir.U32, fullMask, value, nil)
	s.exchange(ir.MatchAll, ir.U32, fullMask, value, nil)
	if t != ir.I32 {
		return s
	}
	for _, operation := range []ir.WarpOp{ir.VoteAll, ir.VoteAny, ir.VoteEqual} {
		s.exchange(operation, ir.Bool, fullMask, op(threadX, ir.Lt, 50), nil)
	}
	s.IfElse(multipleOf(2, threadX),
		func() { s.exchange(ir.Ballot, ir.U32, ir.IntOf(ir.U32, 0x55555555), multipleOf(3, threadX), nil) },
		func() { s.exchange(ir.ShuffleXor, t, ir.IntOf(ir.U32, 0xaaaaaaaa), lane, ir.IntOf(ir.I32, 2)) })
	s.Sync(ir.WarpScope)
	s.Sync(ir.BlockScope)
	s.If(multipleOf(3, ir.Special{Register: ir.LaneID}), func() { s.exchange(ir.ActiveMask, ir.U32, nil, nil, nil) })
	return s
}

func operationSamples() (samples []*sample) {
	for t := ir.Bool; t <= ir.F64; t++ {
		samples = append(samples, operatorSample(t))
	}
	for _, t := range []ir.Type{ir.I8, ir.I32, ir.I64, ir.U64, ir.F32} {
		samples = append(samples, knownOperandSample(t))
	}
	for _, t := range []ir.Type{ir.I8, ir.U16, ir.I32, ir.U64} {
		samples = append(samples, bitSample(t))
	}
	for _, t := range []ir.Type{ir.F16, ir.F32, ir.F64} {
		samples = append(samples, mathSample(t))
	}
	for _, t := range []ir.Type{ir.I8, ir.I32, ir.I64, ir.U32, ir.U64, ir.F16, ir.F32, ir.F64} {
		samples = append(samples, atomicSample(t, ir.Global))
	}
	for _, t := range []ir.Type{ir.U32, ir.I64, ir.F32, ir.F64} {
		samples = append(samples, atomicSample(t, ir.Shared))
	}
	for _, t := range []ir.Type{ir.Bool, ir.I32, ir.I64, ir.F16, ir.F32, ir.F64} {
		samples = append(samples, warpSample(t))
	}
	return append(samples, atomicSample(ir.I32, ir.Local))
}
