package interp

import (
	"math"
	"math/bits"

	"kcheck/internal/ir"
)

var unaryFunctions = map[string]func(float64) float64{
	"sqrt": math.Sqrt, "cbrt": math.Cbrt, "exp": math.Exp, "exp2": math.Exp2, "expm1": math.Expm1,
	"log": math.Log, "log2": math.Log2, "log10": log10, "log1p": math.Log1p,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "asinh": math.Asinh, "acosh": math.Acosh, "atanh": math.Atanh,
	"erf": math.Erf, "erfc": math.Erfc, "gamma": math.Gamma, "lgamma": lgamma,
	"floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc, "rint": math.RoundToEven, "mantissa": mantissa,
}

var binaryFunctions = map[string]func(x, y float64) float64{
	"atan2": math.Atan2, "hypot": math.Hypot, "copysign": math.Copysign, "fmod": math.Mod, "remainder": math.Remainder,
}

// log10 is exact at powers of ten, as the GPU's is and Go's is not. It
// matters when the result is truncated to an index.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) <= 22 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

func mantissa(x float64) float64 {
	fraction, _ := math.Frexp(x)
	return fraction
}

func mathOperator(name string, t ir.Type, args [3]ir.Type) operator {
	if f := unaryFunctions[name]; f != nil {
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, _ uint64) uint64 { return ir.FloatOf(t, f(float(x))).Bits })
		}
	}
	if f := binaryFunctions[name]; f != nil {
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return ir.FloatOf(t, f(float(x), float(y))).Bits })
		}
	}
	return func(d, a, b, c []uint64) {
		for i := range d {
			x, y, z := ir.Const{T: args[0], Bits: a[i]}, ir.Const{T: args[1], Bits: b[i]}, ir.Const{T: args[2], Bits: c[i]}
			d[i] = otherFunction(name, t, x, y, z).Bits
		}
	}
}

func otherFunction(name string, t ir.Type, x, y, z ir.Const) ir.Const {
	spare := int(64 - 8*x.T.Size())
	switch name {
	case "fma":
		return ir.FloatOf(t, math.FMA(x.Float(), y.Float(), z.Float()))
	case "nextafter":
		if t == ir.F32 {
			return ir.FloatOf(t, float64(math.Nextafter32(float32(x.Float()), float32(y.Float()))))
		}
		return ir.FloatOf(t, math.Nextafter(x.Float(), y.Float()))
	case "ldexp":
		return ir.FloatOf(t, math.Ldexp(x.Float(), int(y.Int())))
	case "exponent":
		_, exponent := math.Frexp(x.Float())
		return ir.IntOf(t, int64(exponent))
	case "isnan":
		return ir.Truth(math.IsNaN(x.Float()))
	case "isinf":
		return ir.Truth(math.IsInf(x.Float(), 0))
	case "isfinite":
		return ir.Truth(math.Abs(x.Float()) <= math.MaxFloat64)
	case "popc":
		return ir.IntOf(t, int64(bits.OnesCount64(x.Stored())))
	case "clz":
		return ir.IntOf(t, int64(bits.LeadingZeros64(x.Stored())-spare))
	case "ffs":
		return ir.IntOf(t, int64(bits.TrailingZeros64(x.Stored())+1)%65)
	case "brev":
		return ir.IntOf(t, int64(bits.Reverse64(x.Stored())>>spare))
	case "bitcast":
		return ir.FromStored(t, x.Stored())
	}
	panic("interp: unknown function " + name)
}

// combine returns what an atomic leaves in an element.
func combine(op ir.AtomicOp, old, value, expected ir.Const) ir.Const {
	switch op {
	case ir.AtomicMin, ir.AtomicMax:
		if math.IsNaN(old.Float()) {
			return old
		}
	case ir.AtomicInc:
		if old.Bits >= value.Bits {
			return ir.Const{T: old.T}
		}
		return ir.IntOf(old.T, old.Int()+1)
	case ir.AtomicDec:
		if old.Bits == 0 || old.Bits > value.Bits {
			return value
		}
		return ir.IntOf(old.T, old.Int()-1)
	case ir.AtomicCAS:
		if old.Bits != expected.Bits {
			return old
		}
		return value
	case ir.AtomicExch:
		return value
	}
	return ir.Apply(atomicOperators[op], old, value)
}

var atomicOperators = map[ir.AtomicOp]ir.Op{
	ir.AtomicAdd: ir.Add, ir.AtomicSub: ir.Sub, ir.AtomicAnd: ir.And, ir.AtomicOr: ir.Or, ir.AtomicXor: ir.Xor,
	ir.AtomicMin: ir.Min, ir.AtomicMax: ir.Max, ir.AtomicNanMin: ir.Min, ir.AtomicNanMax: ir.Max,
}
