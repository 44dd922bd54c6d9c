package ptx

import (
	"math"

	"kcheck/internal/ir"
)

var (
	notANumber = ir.FloatOf(ir.F64, math.NaN())
	infinity   = ir.FloatOf(ir.F64, math.Inf(1))
)

var roundings = map[string]string{"floor": "rmi", "ceil": "rpi", "trunc": "rzi", "rint": "rni"}

// math applies a function of [ir.MathArity]. Those not named here are libm's.
func (e *emitter) math(name string, t ir.Type, args []value) value {
	x := args[0]
	kind := typed(x.t)
	switch name {
	case "floor", "ceil", "trunc", "rint":
		return e.compute(t, "cvt."+roundings[name]+"."+kind+"."+kind, x)
	case "sqrt":
		return e.normalize(e.compute(t, "sqrt.rn."+kind, x))
	case "fma":
		return e.normalize(e.compute(t, "fma.rn."+kind, x, args[1], args[2]))
	case "copysign":
		return e.compute(t, "copysign."+kind, args[1], x)
	case "isnan":
		return e.isNaN(x)
	case "isinf":
		return e.binary(ir.Eq, e.unary(ir.Abs, x), immediate(infinity.To(x.t)))
	case "isfinite":
		return e.binary(ir.Lt, e.unary(ir.Abs, x), immediate(infinity.To(x.t)))
	case "nextafter":
		return e.nextAfter(x, args[1])
	case "ldexp":
		return e.convert(t, e.call(ir.F64, name, e.convert(ir.F64, x), e.convert(ir.I64, args[1])))
	case "exponent":
		return e.convert(t, e.call(ir.I64, name, e.convert(ir.F64, x)))
	case "bitcast":
		return e.fromStored(t, e.toStored(x))
	case "popc", "clz", "ffs", "brev":
		return e.convert(t, e.bitFunction(name, x))
	}
	return e.viaFloat64(t, name, args...)
}

func (e *emitter) viaFloat64(t ir.Type, name string, args ...value) value {
	wide := make([]value, len(args))
	for i, arg := range args {
		wide[i] = e.convert(ir.F64, arg)
	}
	return e.convert(t, e.call(ir.F64, name, wide...))
}

// nextAfter steps through the bits, which order floats by magnitude.
func (e *emitter) nextAfter(x, y value) value {
	bits, zero := e.toStored(x), number(x.t, 0)
	outwards := e.binary(ir.Eq, e.binary(ir.Lt, x, y), e.binary(ir.Gt, x, zero))
	result := e.fromStored(x.t, e.binary(ir.Add, bits, e.choose(outwards, number(bits.t, 1), number(bits.t, -1))))
	smallest := e.math("copysign", x.t, []value{immediate(ir.FromStored(x.t, 1)), y})
	result = e.choose(e.binary(ir.Eq, x, zero), smallest, result)
	result = e.choose(e.binary(ir.Eq, x, y), y, result)
	return e.choose(e.binary(ir.Or, e.isNaN(x), e.isNaN(y)), immediate(notANumber.To(x.t)), result)
}

// bitFunction works at x's own width, whatever its register's.
func (e *emitter) bitFunction(name string, x value) value {
	kind, bits := untyped(x.t), e.toStored(x)
	spare := 8 * (bits.t.Size() - x.t.Size())
	if spare > 0 {
		bits = e.binary(ir.And, bits, number(bits.t, 1<<(8*x.t.Size())-1))
	}
	switch name {
	case "popc":
		return e.compute(ir.U32, "popc."+kind, bits)
	case "clz":
		return e.binary(ir.Sub, e.compute(ir.U32, "clz."+kind, bits), number(ir.U32, spare))
	case "brev":
		return e.binary(ir.Shr, e.compute(bits.t, "brev."+kind, bits), number(bits.t, spare))
	}
	lowest := e.binary(ir.And, bits, e.unary(ir.Neg, bits))
	return e.binary(ir.Sub, number(ir.U32, 8*bits.t.Size()), e.compute(ir.U32, "clz."+kind, lowest))
}
