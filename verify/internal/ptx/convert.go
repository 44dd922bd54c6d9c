package ptx

import (
	"fmt"

	"kcheck/internal/ir"
)

// normalize brings a register's contents into the range of a type that is
// narrower than the register.
func (e *emitter) normalize(x value) value {
	switch {
	case x.t == ir.F16:
		return e.fromStored(ir.F16, e.toStored(x))
	case x.t.IsInteger() && x.t.Size() < 4:
		return e.compute(x.t, "bfe."+typed(x.t), x, 0, 8*x.t.Size())
	}
	return x
}

// storedType is the unsigned type whose register carries t to and from memory.
func storedType(t ir.Type) ir.Type {
	if classOf(t) == double {
		return ir.U64
	}
	return ir.U32
}

// toStored returns a register whose low bytes are x as memory holds it.
func (e *emitter) toStored(x value) value {
	switch x.t {
	case ir.Bool:
		return e.convert(ir.U32, x)
	case ir.F16:
		return e.compute(ir.U32, "cvt.rn.f16.f32", e.variable(x))
	}
	return e.inRegister(x).retyped(storedType(x.t))
}

func (e *emitter) inRegister(x value) value {
	if x.text[0] == '%' {
		return x
	}
	return e.variable(x)
}

// fromStored is the inverse of toStored. It ignores the other bytes.
func (e *emitter) fromStored(t ir.Type, bits value) value {
	switch t {
	case ir.Bool:
		return e.convert(t, e.fromStored(ir.U8, bits))
	case ir.F16:
		return e.compute(t, "cvt.f32.f16", bits)
	}
	return e.normalize(bits.retyped(t))
}

func (e *emitter) convert(t ir.Type, x value) value {
	var result value
	switch {
	case x.t == t:
		return x
	case x.isConstant():
		return e.constant(x.as(x.t).To(t))
	case t == ir.Bool:
		result = e.binary(ir.Ne, x, number(x.t, 0))
	case x.t == ir.Bool:
		result = e.choose(x, number(t, 1), number(t, 0))
	case t.IsFloat():
		result = e.toFloat(t, x)
	case x.t.IsFloat():
		result = e.truncate(t, x)
	case classOf(t) == classOf(x.t):
		result = e.normalize(x.retyped(t))
	default:
		result = e.normalize(e.compute(t, fmt.Sprintf("cvt.%s.%s", typed(t), typed(x.t)), x))
	}
	result.fact = convertFact(t, x.t, x.fact)
	return result
}

func (e *emitter) toFloat(t ir.Type, x value) value {
	switch {
	case t == ir.F16: // in one rounding
		return e.fromStored(t, e.compute(ir.U32, "cvt.rn.f16.f64", e.convert(ir.F64, x)))
	case t == ir.F32 && x.t == ir.F16:
		return x.retyped(t)
	case t == ir.F64 && x.t.IsFloat():
		return e.compute(t, "cvt.f64.f32", x)
	}
	return e.compute(t, fmt.Sprintf("cvt.rn.%s.%s", typed(t), typed(x.t)), x)
}

// truncate spells out the result for NaN, which differs among PTX's forms.
func (e *emitter) truncate(t ir.Type, x value) value {
	result := e.compute(t, fmt.Sprintf("cvt.rzi.%s.%s", typed(t), typed(x.t)), x)
	if limits := anyOf(t); t.Size() < 4 {
		e.emit("max."+typed(t), result, result, limits.low)
		e.emit("min."+typed(t), result, result, limits.high)
	}
	return e.choose(e.isNaN(x), immediate(notANumber.To(t)), result)
}
