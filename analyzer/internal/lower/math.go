package lower

import (
	"math"
	"slices"
	"strings"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// mathAliases gives the name in floatFunction of NumPy's and libdevice's functions.
var mathAliases = map[string]string{
	"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2",
	"arcsinh": "asinh", "arccosh": "acosh", "arctanh": "atanh",
	"deg2rad": "radians", "rad2deg": "degrees", "tgamma": "gamma", "nearbyint": "rint",
	"isnand": "isnan", "isinfd": "isinf", "isfinited": "isfinite", "finite": "isfinite",
	"powi": "pow", "scalbn": "ldexp",
}

// floatOperators gives the float functions that are operators of the IR.
var floatOperators = map[string]ir.Op{"pow": ir.Pow, "fmin": ir.Min, "fmax": ir.Max, "fdivide": ir.Div}

// notFloatFunctions lists the entries of ir.MathArity that floatFunction must not offer.
var notFloatFunctions = []string{"popc", "clz", "ffs", "brev", "bitcast", "mantissa", "exponent"}

// floatRevealing lists the functions that nobody applies to an integer.
var floatRevealing = []string{"floor", "ceil", "trunc", "rint", "round", "isnan", "isinf", "isfinite"}

// floatFunction applies a function of the C math library in the float type t.
// It returns nil if there is no such function of that many arguments.
func (l *lowerer) floatFunction(name string, t ir.Type, c *call) value {
	if alias, ok := mathAliases[name]; ok {
		name = alias
	}
	if slices.Contains(floatRevealing, name) {
		l.suspectFloat(c.arg(0))
	}
	args := make([]ir.Expr, len(c.args))
	for i, arg := range c.args {
		if holdsMemory(arg.value) {
			return nil
		}
		args[i] = operand(arg.value, t, arg.node).as(t)
	}
	if op, ok := floatOperators[name]; ok && len(args) == 2 {
		return number(ir.NewBinary(op, args[0], args[1]))
	}
	switch {
	case len(args) == 0:
		return nil
	case name == "log" && len(args) == 2:
		return number(div(realMath(name, args[0]), realMath(name, args[1])))
	case name == "ldexp" && len(args) == 2:
		return number(callMath(name, t, args[0], l.whole(c.arg(1), ir.I32, c.node)))
	case name == "isnan" || name == "isinf" || name == "isfinite":
		return number(callMath(name, ir.Bool, args[0]))
	case ir.MathArity[name] == len(args) && !slices.Contains(notFloatFunctions, name):
		return number(callMath(name, t, args...))
	case len(args) == 1:
		return derivedFunction(name, args[0])
	}
	return nil
}

// derivedFunction spells out a function of one float that the IR does not have.
func derivedFunction(name string, x ir.Expr) value {
	t := x.Type()
	constant := func(c float64) ir.Expr { return ir.FloatOf(t, c) }
	switch name {
	case "fabs":
		return number(ir.NewUnary(ir.Abs, x))
	case "degrees":
		return number(mul(x, constant(180/math.Pi)))
	case "radians":
		return number(mul(x, constant(math.Pi/180)))
	case "rsqrt":
		return number(div(constant(1), realMath("sqrt", x)))
	case "exp10":
		return number(ir.NewBinary(ir.Pow, constant(10), x))
	case "saturate":
		return number(ir.NewBinary(ir.Min, ir.NewBinary(ir.Max, x, constant(0)), constant(1)))
	case "sinpi", "cospi":
		return number(realMath(name[:len("sin")], mul(x, constant(math.Pi))))
	case "sincos":
		return tupleOf(number(realMath("sin", x)), number(realMath("cos", x)))
	case "frexp":
		return tupleOf(number(realMath("mantissa", x)), number(callMath("exponent", ir.I32, x)))
	case "modf":
		return tupleOf(number(callMath("fmod", t, x, constant(1))), number(realMath("trunc", x)))
	}
	return nil
}

// floatOnly lists the functions for which Numba has no integer overload.
var floatOnly = []string{"copysign", "fmod", "remainder", "pow", "ldexp", "cbrt", "fma", "frexp", "modf", "round"}

// mathType returns the float type in which Numba computes a math function.
func mathType(name string, c *call) ir.Type {
	t := ir.Bool
	if slices.Contains(floatOnly, name) {
		t = ir.F32
	}
	for i, arg := range c.args {
		argType := operand(arg.value, ir.F64, c.node).typ()
		if i == 1 && (name == "ldexp" || name == "round" || name == "pow" && unify(argType, ir.I32) == ir.I32) {
			continue
		}
		t = unify(t, operandType(argType))
	}
	return floatType(t)
}

func (l *lowerer) callMath(name string, c *call) value {
	return l.floatFunction(name, mathType(name, c), c)
}

func (l *lowerer) callCMath(name string, c *call) value {
	if name == "rect" {
		t := mathType(name, c)
		return l.rect(operand(c.arg(0), t, c.node).as(t), operand(c.arg(1), t, c.node).as(t))
	}
	if len(c.args) != 1 {
		return nil
	}
	z, ok := c.arg(0).(complexPair)
	if !ok {
		t := max(mathType(name, c), ir.F32)
		z = toComplex(operand(c.arg(0), t, c.node), t)
	}
	return l.complexMath(name, z)
}

// arrayReaders lists NumPy's functions that only read the arrays they are given.
var arrayReaders = []string{
	"sum", "prod", "mean", "std", "var", "min", "max", "amin", "amax", "argmin", "argmax", "any", "all", "searchsorted",
	"nansum", "nanmin", "nanmax", "nanmean", "count_nonzero",
}

// callNumPy trusts a float result only if it comes from floats, since which of
// NumPy's functions keep integers varies with its version.
func (l *lowerer) callNumPy(name string, c *call) value {
	result := l.numPyFunction(name, c)
	if s, ok := result.(scalar); ok && s.isSurelyFloat() && !operand(c.arg(0), ir.F64, c.node).isSurelyFloat() {
		s.basis = untracked
		return s
	}
	return result
}

func (l *lowerer) numPyFunction(name string, c *call) value {
	if slices.Contains(arrayReaders, name) && c.count() == 1 {
		return l.reduceArray(name, c.arg(0), c.node)
	}
	if slices.Contains(arrayReaders, name) {
		return unknownAt(c.node, "a call of `%s`", l.text(c.node.Func))
	}
	if slices.ContainsFunc(valuesOf(c.args), holdsMemory) {
		return nil
	}
	switch name {
	case "empty", "zeros", "ones":
		return l.allocate(name, c)
	case "abs", "absolute":
		return abs(c.arg(0), c.node)
	case "minimum":
		return l.extreme(ir.Min, c)
	case "maximum":
		return l.extreme(ir.Max, c)
	case "square":
		return l.binary(pyparse.Mult, c.arg(0), c.arg(0), c.node)
	case "round", "around":
		if len(c.args) == 1 {
			return l.callMath("rint", c)
		}
		return l.round(c)
	case "sign":
		x := operand(c.arg(0), ir.F64, c.node)
		t := x.typ()
		return number(choose(ir.NewBinary(ir.Gt, x.expr, zeroOf(t)), ir.Int(1).To(t),
			choose(ir.NewBinary(ir.Lt, x.expr, zeroOf(t)), ir.Int(-1).To(t), x.expr)))
	case "dtype":
		if dtype, ok := dtypeOf(c.arg(0)); ok {
			return dtype
		}
	case "iinfo", "finfo":
		if dtype, ok := dtypeOf(c.arg(0)); ok && dtype.guess == nil {
			return typeLimits(dtype.Scalar)
		}
	}
	if result := l.callOperator(name, c); result != nil {
		return result
	}
	if z, ok := c.arg(0).(complexPair); ok {
		return l.complexMath(name, z)
	}
	return l.callMath(name, c)
}

// floatLimits gives the largest value, the epsilon and the smallest normal value.
var floatLimits = map[ir.Type][3]float64{
	ir.F32: {math.MaxFloat32, 0x1p-23, 0x1p-126},
	ir.F64: {math.MaxFloat64, 0x1p-52, 0x1p-1022},
}

// typeLimits returns what np.iinfo or np.finfo does, or nil.
func typeLimits(t ir.Type) value {
	limits, isFloat := floatLimits[t]
	if !isFloat && !t.IsInteger() {
		return nil
	}
	info := &tuple{fields: []string{"min", "max", "eps", "tiny"}}
	values := []float64{-limits[0], limits[0], limits[1], limits[2]}
	if !isFloat {
		info.fields, values = info.fields[:2], []float64{math.Inf(-1), math.Inf(1)} // which saturate
	}
	for _, v := range values {
		info.items = append(info.items, number(ir.FloatOf(ir.F64, v).To(t)))
	}
	return info
}

// An intrinsic is a libdevice function that is one operation on fixed types.
type intrinsic struct {
	op          ir.Op // or else math
	math        string
	arg, result ir.Type
}

var libdeviceIntrinsics = map[string]intrinsic{
	"min": {op: ir.Min, arg: ir.I32}, "max": {op: ir.Max, arg: ir.I32}, "abs": {op: ir.Abs, arg: ir.I32},
	"llmin": {op: ir.Min, arg: ir.I64}, "llmax": {op: ir.Max, arg: ir.I64}, "llabs": {op: ir.Abs, arg: ir.I64},
	"fadd_rn": {op: ir.Add, arg: ir.F32}, "fsub_rn": {op: ir.Sub, arg: ir.F32},
	"fmul_rn": {op: ir.Mul, arg: ir.F32}, "fdiv_rn": {op: ir.Div, arg: ir.F32},
	"dadd_rn": {op: ir.Add, arg: ir.F64}, "dmul_rn": {op: ir.Mul, arg: ir.F64}, "ddiv_rn": {op: ir.Div, arg: ir.F64},
	"popc": {math: "popc", arg: ir.I32, result: ir.I32}, "popcll": {math: "popc", arg: ir.I64, result: ir.I32},
	"clz": {math: "clz", arg: ir.I32, result: ir.I32}, "clzll": {math: "clz", arg: ir.I64, result: ir.I32},
	"ffs": {math: "ffs", arg: ir.I32, result: ir.I32}, "ffsll": {math: "ffs", arg: ir.I64, result: ir.I32},
	"brev": {math: "brev", arg: ir.I32, result: ir.I32}, "brevll": {math: "brev", arg: ir.I64, result: ir.I64},
	"float_as_int": {math: "bitcast", arg: ir.F32, result: ir.I32}, "int_as_float": {math: "bitcast", arg: ir.I32, result: ir.F32},
	"double_as_longlong": {math: "bitcast", arg: ir.F64, result: ir.I64},
	"longlong_as_double": {math: "bitcast", arg: ir.I64, result: ir.F64},
	"float2int_rz":       {math: "trunc", arg: ir.F32, result: ir.I32}, "double2int_rz": {math: "trunc", arg: ir.F64, result: ir.I32},
	"float2int_rd": {math: "floor", arg: ir.F32, result: ir.I32}, "double2int_rd": {math: "floor", arg: ir.F64, result: ir.I32},
	"float2int_ru": {math: "ceil", arg: ir.F32, result: ir.I32}, "double2int_ru": {math: "ceil", arg: ir.F64, result: ir.I32},
	"float2int_rn": {math: "rint", arg: ir.F32, result: ir.I32}, "double2int_rn": {math: "rint", arg: ir.F64, result: ir.I32},
	"llrintf": {math: "rint", arg: ir.F32, result: ir.I64}, "llrint": {math: "rint", arg: ir.F64, result: ir.I64},
	"fsqrt_rn": {math: "sqrt", arg: ir.F32, result: ir.F32}, "dsqrt_rn": {math: "sqrt", arg: ir.F64, result: ir.F64},
}

func (l *lowerer) callLibdevice(name string, c *call) value {
	if f, ok := libdeviceIntrinsics[name]; ok {
		x := operand(c.arg(0), f.arg, c.node).as(f.arg)
		switch {
		case f.op == ir.Abs:
			return number(ir.NewUnary(f.op, x))
		case f.op != 0:
			return number(ir.NewBinary(f.op, x, operand(c.arg(1), f.arg, c.node).as(f.arg)))
		case f.math == "bitcast":
			return number(callMath(f.math, f.result, x))
		}
		return number(convert(f.result, realMath(f.math, x)))
	}
	name = strings.TrimPrefix(name, "fast_")
	if single, ok := strings.CutSuffix(name, "f"); ok {
		if result := l.floatFunction(single, ir.F32, c); result != nil {
			return result
		}
	}
	return l.floatFunction(name, ir.F64, c)
}

// callHalf lowers the functions of cuda.fp16, such as hadd and hsqrt.
func (l *lowerer) callHalf(name string, c *call) value {
	name = strings.TrimPrefix(name, "h")
	halves := &call{node: c.node}
	for _, arg := range c.args {
		arg.value = l.cast(arg.value, model.ScalarDType(ir.F16), c.node)
		halves.args = append(halves.args, arg)
	}
	switch name {
	case "div":
		name = "truediv"
	case "abs", "min", "max":
		name = "f" + name
	}
	if result := l.callOperator(name, halves); result != nil {
		return result
	}
	return l.floatFunction(name, ir.F16, halves)
}
