package lower

import (
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

func (l *lowerer) callBuiltin(name string, c *call) value {
	switch name {
	case "print", "breakpoint":
		return model.None{}
	case "range":
		return l.newRange(c)
	case "slice":
		return newSlice(c)
	case "enumerate":
		var start value = integer(0)
		if c.count() > 1 {
			start = c.named(1, "start")
		}
		return &tuple{kind: enumerateObject, items: []value{c.arg(0), start}}
	case "zip":
		if len(c.args) > 0 {
			return &tuple{kind: zipObject, items: valuesOf(c.args)}
		}
	case "reversed":
		return l.reversed(c.arg(0), c.node)
	case "tuple":
		if t, ok := asTuple(c.arg(0)); ok {
			return t
		}
	case "len":
		if t, ok := c.arg(0).(*tuple); ok {
			l.countAxes(t.rank)
		}
		return number(l.count(c.arg(0), c.node))
	case "min":
		return l.extreme(ir.Min, c)
	case "max":
		return l.extreme(ir.Max, c)
	case "sum", "any", "all":
		return l.reduceTuple(name, c)
	case "abs":
		return abs(c.arg(0), c.node)
	case "divmod":
		x, y := c.arg(0), c.arg(1)
		return tupleOf(l.binary(pyparse.FloorDiv, x, y, c.node), l.binary(pyparse.Mod, x, y, c.node))
	case "pow":
		if len(c.args) == 2 {
			return l.binary(pyparse.Pow, c.arg(0), c.arg(1), c.node)
		}
	case "round":
		return l.round(c)
	case "bool":
		return number(l.truth(c.arg(0), c.node))
	case "int":
		l.suspectFloat(c.arg(0))
		if s, ok := c.arg(0).(scalar); ok && s.typ().IsInteger() {
			return scalar{expr: s.expr, basis: s.basis}
		}
		return l.cast(c.arg(0), model.ScalarDType(ir.I64), c.node)
	case "float":
		return toFloat(c.arg(0), c.node)
	case "complex":
		return newComplex(c)
	case "isinstance":
		return unknownAt(c.node, "an `isinstance` test")
	}
	return nil
}

func valuesOf(args []argument) []value {
	values := make([]value, len(args))
	for i, arg := range args {
		values[i] = arg.value
	}
	return values
}

// newRange counts in uint64 if all of its arguments are unsigned, as Numba does.
func (l *lowerer) newRange(c *call) value {
	if len(c.args) < 1 || len(c.args) > 3 {
		return nil
	}
	t := ir.U64
	for _, arg := range c.args {
		if s, ok := arg.value.(scalar); !ok || !s.typ().IsUnsigned() {
			t = ir.I64
		}
	}
	items := []value{number(zeroOf(t)), nil, number(ir.IntOf(t, 1))}
	for i, arg := range c.args {
		if len(c.args) == 1 {
			i = 1
		}
		items[i] = number(l.whole(arg.value, t, arg.node))
	}
	return &tuple{kind: rangeObject, items: items}
}

func newSlice(c *call) value {
	items := []value{model.None{}, model.None{}, model.None{}}
	if len(c.args) == 1 {
		items[1] = c.arg(0)
	} else {
		copy(items, valuesOf(c.args))
	}
	return &tuple{kind: sliceObject, items: items}
}

func (l *lowerer) reversed(v value, node pyparse.Node) value {
	t, ok := v.(*tuple)
	switch {
	case ok && t.kind == plainTuple:
		items := slices.Clone(t.items)
		slices.Reverse(items)
		return tupleOf(items...)
	case ok && t.kind == rangeObject:
		start, stop, step := t.bounds()
		last := sub(stop, one)
		if step != one {
			last = add(start, mul(sub(rangeLength(start, stop, step), one), step))
		}
		return &tuple{kind: rangeObject, items: []value{number(last), number(sub(start, step)), number(neg(step))}}
	}
	return misuse(v, node, "the argument of `reversed`")
}

// extreme lowers min and max, of several numbers or of one tuple or array.
func (l *lowerer) extreme(op ir.Op, c *call) value {
	values := valuesOf(c.args)
	if len(values) == 1 {
		t, ok := asTuple(values[0])
		if !ok {
			return l.reduceArray(op.String(), values[0], c.node)
		}
		values = t.items
	}
	first := slices.IndexFunc(values, func(v value) bool { _, ok := v.(scalar); return ok })
	if first < 0 {
		return misuse(c.arg(0), c.node, "a number")
	}
	like := values[first].(scalar).typ()
	result := operand(values[0], like, c.node)
	for _, v := range values[1:] {
		result = mergeScalars(result, operand(v, like, c.node), "", func(_ string, x, y ir.Expr) ir.Expr {
			if x.Type() == ir.Bool {
				return convert(ir.Bool, ir.NewBinary(op, convert(ir.I64, x), convert(ir.I64, y)))
			}
			return l.bounded(located(ir.NewBinary(op, x, y), x, y, spanOf(c.node)))
		})
	}
	result.from = nil
	return result
}

// reduceTuple lowers sum, any and all.
func (l *lowerer) reduceTuple(name string, c *call) value {
	t, ok := asTuple(c.arg(0))
	switch {
	case c.count() != 1:
		return nil
	case !ok:
		return l.reduceArray(name, c.arg(0), c.node)
	}
	op, result := pyparse.Add, value(integer(0))
	if name != "sum" {
		op, result = pyparse.BitOr, number(ir.Truth(name == "all"))
	}
	if name == "all" {
		op = pyparse.BitAnd
	}
	for _, item := range t.items {
		if name != "sum" {
			item = number(l.truth(item, c.node))
		}
		result = l.boundedValue(l.binary(op, result, item, c.node))
	}
	return result
}

func abs(v value, node pyparse.Node) value {
	switch v := v.(type) {
	case complexPair:
		return number(v.abs())
	case scalar:
		if v.typ() == ir.Bool {
			return number(v.as(ir.I8))
		}
		if v.typ().IsUnsigned() {
			return v
		}
		return scalar{expr: ir.NewUnary(ir.Abs, v.expr), basis: v.basis}
	}
	return misuse(v, node, "a number")
}

func (l *lowerer) round(c *call) value {
	x := operand(c.arg(0), ir.F64, c.node)
	l.suspectFloat(x)
	switch {
	case !x.typ().IsFloat() && c.count() == 1:
		return scalar{expr: x.as(ir.I64), basis: x.basis}
	case c.count() == 1:
		return number(convert(ir.I64, realMath("rint", x.expr)))
	}
	digits := convert(ir.F64, l.whole(c.named(1, "ndigits"), ir.I64, c.node))
	scale := l.shared(ir.NewBinary(ir.Pow, ir.FloatOf(ir.F64, 10), digits))
	return number(convert(mathType("round", c), div(realMath("rint", mul(x.as(ir.F64), scale)), scale)))
}

// floatType returns the type in which Numba's math functions take a t.
func floatType(t ir.Type) ir.Type {
	if t.IsFloat() {
		return t
	}
	return ir.F64
}

// floatLiterals gives the strings that float() is commonly called on.
var floatLiterals = map[model.String]string{"inf": "math.inf", "-inf": "numpy.NINF", "nan": "math.nan"}

func toFloat(v value, node pyparse.Node) value {
	if text, ok := v.(model.String); ok && floatLiterals[text] != "" {
		return externalValue(floatLiterals[text])
	}
	x := operand(v, ir.F64, node)
	return number(x.as(floatType(x.typ())))
}

func newComplex(c *call) value {
	if z, ok := c.arg(0).(complexPair); ok && c.count() == 1 {
		return complexPair{convert(ir.F64, z.re), convert(ir.F64, z.im)}
	}
	re := operand(c.named(0, "real"), ir.F64, c.node)
	im := number(zeroOf(re.typ()))
	if c.count() > 1 {
		im = operand(c.named(1, "imag"), ir.F64, c.node)
	}
	t := ir.F64
	if re.typ() == ir.F32 && im.typ() == ir.F32 {
		t = ir.F32
	}
	return complexPair{re.as(t), im.as(t)}
}
