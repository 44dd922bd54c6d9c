package interp

import (
	"math"
	"math/rand/v2"
	"testing"

	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
)

// apply runs one instruction in one lane.
func apply(in flat.Instr, result ir.Type, args ...ir.Const) ir.Const {
	regs, lanes := make([]flat.Register, 5), [4][1]uint64{}
	in.Dst, in.A, in.B, in.C, regs[1].Type = 1, 2, 3, 4, result
	for i, arg := range args {
		regs[2+i].Type, lanes[1+i][0] = arg.T, arg.Bits
	}
	operatorFor(&in, regs)(lanes[0][:], lanes[1][:], lanes[2][:], lanes[3][:])
	return ir.Const{T: result, Bits: lanes[0][0]}
}

func same(x, y ir.Const) bool {
	return x == y || x.T == y.T && math.IsNaN(x.Float()) && math.IsNaN(y.Float())
}

func defined(op ir.Op, t ir.Type) bool {
	bitwise := ir.And <= op && op <= ir.Shr || op == ir.Not
	switch {
	case t == ir.Bool:
		return op.IsComparison() || bitwise && op != ir.Shl && op != ir.Shr
	case t.IsFloat():
		return !bitwise
	}
	return op != ir.Div
}

func TestOperatorsAgreeWithIR(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	edges := []float64{0, math.Copysign(0, -1), 1, -1, 0.1, 2.5, 63, 64, 1 << 31, 1 << 63, -1 << 63, 1e300, math.Inf(1), math.NaN()}
	value := func(t ir.Type) ir.Const {
		if r.IntN(2) == 0 {
			return ir.FloatOf(ir.F64, edges[r.IntN(len(edges))]).To(t)
		}
		return ir.FromStored(t, r.Uint64())
	}
	for from := ir.Bool; from <= ir.F64; from++ {
		for range 300 {
			x, y := value(from), value(from)
			for op := ir.Add; op <= ir.Abs; op++ {
				if !defined(op, from) {
					continue
				}
				in, want := flat.Instr{Code: flat.Unary, Op: op}, ir.ApplyUnary(op, x)
				if op < ir.Neg {
					in.Code, want = flat.Binary, ir.Apply(op, x, y)
				}
				if got := apply(in, want.T, x, y); !same(got, want) {
					t.Fatalf("operator %v of %v and %v: got %v, want %v", op, x, y, got, want)
				}
			}
			for to := ir.Bool; to <= ir.F64; to++ {
				if got := apply(flat.Instr{Code: flat.Convert}, to, x); !same(got, x.To(to)) {
					t.Fatalf("%v to %v: got %v", x, to, got)
				}
			}
			var memory [8]byte
			if encode(memory[:], from, x.Bits); !same(ir.Const{T: from, Bits: decode(memory[:], from)}, x) {
				t.Fatalf("%v changed in memory", x)
			}
		}
	}
}

func TestMath(t *testing.T) {
	f64 := func(x float64) ir.Const { return ir.FloatOf(ir.F64, x) }
	f32 := func(x float64) ir.Const { return ir.FloatOf(ir.F32, x) }
	i32 := func(x int64) ir.Const { return ir.IntOf(ir.I32, x) }
	tested := map[string]bool{}
	for _, test := range []struct {
		name string
		want ir.Const
		args []ir.Const
	}{
		{"log10", f64(3), []ir.Const{f64(1000)}},
		{"log10", f64(15), []ir.Const{f64(1e15)}},
		{"log2", f64(29), []ir.Const{f64(1 << 29)}},
		{"sqrt", f32(math.Sqrt2), []ir.Const{f32(2)}},
		{"rint", f64(2), []ir.Const{f64(2.5)}},
		{"fmod", f64(-1), []ir.Const{f64(-7), f64(3)}},
		{"fma", f64(-0x1p-60), []ir.Const{f64(1 + 0x1p-30), f64(1 - 0x1p-30), f64(-1)}},
		{"nextafter", f32(1 + 0x1p-23), []ir.Const{f32(1), f32(2)}},
		{"ldexp", f64(0.75), []ir.Const{f64(3), i32(-2)}},
		{"mantissa", f64(0.75), []ir.Const{f64(12)}},
		{"exponent", i32(4), []ir.Const{f64(12)}},
		{"isnan", ir.Truth(true), []ir.Const{f32(math.NaN())}},
		{"isinf", ir.Truth(true), []ir.Const{f64(math.Inf(-1))}},
		{"isfinite", ir.Truth(false), []ir.Const{f64(math.NaN())}},
		{"popc", i32(32), []ir.Const{i32(-1)}},
		{"clz", i32(29), []ir.Const{i32(4)}},
		{"ffs", i32(3), []ir.Const{i32(4)}},
		{"ffs", i32(0), []ir.Const{i32(0)}},
		{"brev", i32(math.MinInt32), []ir.Const{i32(1)}},
		{"bitcast", i32(0x3f800000), []ir.Const{f32(1)}},
	} {
		tested[test.name] = true
		if got := apply(flat.Instr{Code: flat.Math, Func: test.name}, test.want.T, test.args...); got != test.want {
			t.Errorf("%s%v = %v, want %v", test.name, test.args, got, test.want)
		}
	}
	for name := range ir.MathArity {
		if !tested[name] && unaryFunctions[name] == nil && binaryFunctions[name] == nil {
			t.Errorf("%s is not covered", name)
		}
	}
	for n := 1.0; n < 2000; n++ {
		if got := unaryFunctions["cbrt"](n * n * n); got != n {
			t.Fatalf("cbrt(%v) = %v", n*n*n, got)
		}
	}
}

func TestAtomicsOnNaN(t *testing.T) {
	nan, one := ir.FloatOf(ir.F64, math.NaN()), ir.FloatOf(ir.F64, 1)
	for op, fromNaN := range map[ir.AtomicOp]ir.Const{ir.AtomicMin: nan, ir.AtomicMax: nan, ir.AtomicNanMin: one, ir.AtomicNanMax: one} {
		if !same(combine(op, nan, one, one), fromNaN) || combine(op, one, nan, one) != one {
			t.Errorf("%s mishandles NaN", op)
		}
	}
}
