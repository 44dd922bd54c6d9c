package ptx

import (
	"math/bits"

	"kcheck/internal/ir"
)

var mnemonics = map[ir.Op]string{
	ir.Add: "add", ir.Sub: "sub", ir.Mul: "mul", ir.Div: "div", ir.Min: "min", ir.Max: "max",
	ir.And: "and", ir.Or: "or", ir.Xor: "xor", ir.Neg: "neg", ir.Abs: "abs",
	ir.Eq: "eq", ir.Ne: "ne", ir.Lt: "lt", ir.Le: "le", ir.Gt: "gt", ir.Ge: "ge",
}

var floatFunctions = map[ir.Op]string{ir.FloorDiv: "floorDiv", ir.Mod: "floorMod", ir.Pow: "pow"}

func (e *emitter) unary(op ir.Op, x value) value {
	switch {
	case op == ir.Not:
		return e.normalize(e.compute(x.t, "not."+untyped(x.t), x))
	case x.t == ir.Bool, op == ir.Abs && x.t.IsUnsigned():
		return x
	case x.t.IsFloat():
		return e.compute(x.t, mnemonics[op]+"."+typed(x.t), x)
	}
	return e.normalize(e.compute(x.t, mnemonics[op]+".s"+untyped(x.t)[1:], x))
}

func (e *emitter) binary(op ir.Op, x, y value) value {
	logical := op == ir.And || op == ir.Or || op == ir.Xor
	known := binaryFact(op, x.t, x.fact, y.fact)
	var result value
	switch {
	case x.t == ir.Bool && !logical:
		result = e.convert(ir.Bool, e.binary(op, e.convert(ir.U8, x), e.convert(ir.U8, y)))
	case x.t == ir.I64 && x.fits(ir.I32) && y.fits(ir.I32) && known.fits(ir.I32):
		// A GPU has 32-bit registers, and its assembler drops unused high halves.
		result = e.binary(op, e.convert(ir.I32, x), e.convert(ir.I32, y))
		if !op.IsComparison() {
			result = e.convert(ir.I64, result)
		}
	case op == ir.Ne && x.t.IsFloat():
		result = e.compute(ir.Bool, "setp.neu."+typed(x.t), x, y)
	case op.IsComparison():
		result = e.compute(ir.Bool, "setp."+mnemonics[op]+"."+typed(x.t), x, y)
	case logical:
		result = e.compute(x.t, mnemonics[op]+"."+untyped(x.t), x, y)
	case x.t.IsFloat():
		result = e.floatBinary(op, x, y)
	default:
		result = e.normalize(e.integerBinary(op, x, y))
	}
	result.fact = known
	return result
}

// below compares two I64 as unsigned.
func (e *emitter) below(x, y value) value {
	if x.fits(ir.I32) && y.fits(ir.I32) {
		return e.compute(ir.Bool, "setp.lt.u32", e.convert(ir.I32, x), e.convert(ir.I32, y))
	}
	return e.compute(ir.Bool, "setp.lt.u64", x, y)
}

// floatBinary names its rounding, which keeps the assembler from fusing a
// product with a sum, so that results equal the CPU's.
func (e *emitter) floatBinary(op ir.Op, x, y value) value {
	switch {
	case op == ir.Pow && y.isConstant() && y.as(y.t).Float() == 2:
		return e.floatBinary(ir.Mul, x, x)
	case floatFunctions[op] != "":
		return e.viaFloat64(x.t, floatFunctions[op], x, y)
	case op == ir.Min:
		return e.choose(e.binary(ir.Or, e.isNaN(x), e.binary(ir.Lt, y, x)), y, x)
	case op == ir.Max:
		return e.choose(e.binary(ir.Or, e.isNaN(x), e.binary(ir.Gt, y, x)), y, x)
	}
	return e.normalize(e.compute(x.t, mnemonics[op]+".rn."+typed(x.t), x, y))
}

func (e *emitter) isNaN(x value) value { return e.binary(ir.Ne, x, x) }

func (e *emitter) integerBinary(op ir.Op, x, y value) value {
	switch op {
	case ir.Mul:
		if x.t == ir.I64 && x.fits(ir.I32) && y.fits(ir.I32) {
			return e.compute(x.t, "mul.wide.s32", e.convert(ir.I32, x), e.convert(ir.I32, y))
		}
		return e.compute(x.t, "mul.lo."+typed(x.t), x, y)
	case ir.FloorDiv, ir.Mod:
		return e.divide(op, x, y)
	case ir.Pow:
		return e.power(x, y)
	case ir.Shl:
		return e.compute(x.t, "shl."+untyped(x.t), x, e.shiftCount(y))
	case ir.Shr:
		return e.compute(x.t, "shr."+typed(x.t), x, e.shiftCount(y))
	}
	return e.compute(x.t, mnemonics[op]+"."+typed(x.t), x, y)
}

// shiftCount keeps a count that is too large or negative from wrapping into
// range. PTX shifts everything out for those.
func (e *emitter) shiftCount(y value) value {
	if classOf(y.t) == double {
		return e.convert(ir.U32, e.binary(ir.Min, e.convert(ir.U64, y), number(ir.U64, 64)))
	}
	return e.convert(ir.U32, y)
}

func (e *emitter) power(x, y value) value {
	switch {
	case y.fact == exactly(2):
		return e.binary(ir.Mul, x, x)
	case x.t.IsSigned():
		return e.convert(x.t, e.call(ir.I64, "signedPow", e.convert(ir.I64, x), e.convert(ir.I64, y)))
	}
	return e.convert(x.t, e.call(ir.U64, "unsignedPow", e.convert(ir.U64, x), e.convert(ir.U64, y)))
}

// divide corrects PTX's division, which truncates, to Python's, which floors.
func (e *emitter) divide(op ir.Op, x, y value) value {
	t, zero := x.t, number(x.t, 0)
	if y.isConstant() && y.low > 0 && y.low&(y.low-1) == 0 {
		if op == ir.Mod {
			return e.binary(ir.And, x, number(t, y.low-1))
		}
		return e.binary(ir.Shr, x, number(t, int64(bits.TrailingZeros64(uint64(y.low)))))
	}
	if y.fact == exactly(0) {
		return zero
	}
	result := e.compute(t, "div."+typed(t), x, y)
	remainder := e.compute(t, "sub."+typed(t), x, e.compute(t, "mul.lo."+typed(t), result, y))
	correction := number(t, -1)
	if op == ir.Mod {
		result, correction = remainder, y
	}
	if t.IsSigned() && (x.low < 0 || y.low < 0) {
		signsDiffer := e.binary(ir.Lt, e.binary(ir.Xor, remainder, y), zero)
		roundedUp := e.binary(ir.And, signsDiffer, e.binary(ir.Ne, remainder, zero))
		e.emitIf(roundedUp, "add."+typed(t), result, result, correction)
	}
	if y.low <= 0 && y.high >= 0 {
		return e.choose(e.binary(ir.Eq, y, zero), zero, result)
	}
	return result
}

func (e *emitter) choose(cond, then, otherwise value) value {
	if then.t == ir.Bool {
		return e.binary(ir.Or, e.binary(ir.And, cond, then), e.binary(ir.And, e.unary(ir.Not, cond), otherwise))
	}
	return e.compute(then.t, "selp."+typed(then.t), then, otherwise, cond)
}
