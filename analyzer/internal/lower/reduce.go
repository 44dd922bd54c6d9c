package lower

import (
	"math"

	"kcheck/internal/ir"
	"kcheck/pyparse"
)

var reductions = map[string]ir.Op{
	"sum": ir.Add, "mean": ir.Add, "prod": ir.Mul,
	"min": ir.Min, "amin": ir.Min, "max": ir.Max, "amax": ir.Max,
	"any": ir.Or, "all": ir.And,
}

// reduceArray lowers a reduction of a whole array of real numbers as a loop.
// Any other reduction only reads its array, so is an unknown with no effect.
func (l *lowerer) reduceArray(name string, array value, node pyparse.Node) value {
	op, known := reductions[name]
	v, ok := array.(*view)
	if !ok {
		l.wantAxes(guessOf(array), 1)
	}
	if !known || !ok || v.elem.Fields != nil || v.elem.Complex {
		return unknownAt(node, "`%s` of %s", name, describe(array))
	}
	t := v.elem.Scalar
	switch {
	case op == ir.And || op == ir.Or:
		t = ir.Bool
	case name == "mean":
		t = floatType(t)
	case t == ir.Bool, t.IsInteger() && (op == ir.Add || op == ir.Mul):
		t = widened(t)
	}
	total := l.temporary(identity(op, t)).(*ir.Var)
	var visit func(*view)
	visit = func(v *view) {
		if len(v.open) > 0 {
			l.repeat(v.open[0].Extent, node, func(i ir.Expr) { visit(v.at(i)) })
			return
		}
		item := l.read(refer(v, l.text(node), node)).(scalar)
		l.emit(&ir.Assign{Dst: total, Value: ir.NewBinary(op, total, item.as(t))})
	}
	visit(v)
	if name == "mean" {
		return number(div(total, convert(t, v.size())))
	}
	result := l.scalarOf(total, v.elem.guess)
	result.from = nil
	return result
}

// identity returns the t that op leaves its other operand alone with.
func identity(op ir.Op, t ir.Type) ir.Expr {
	switch op {
	case ir.Min:
		return ir.FloatOf(ir.F64, math.Inf(1)).To(t)
	case ir.Max:
		return ir.FloatOf(ir.F64, math.Inf(-1)).To(t)
	case ir.Mul, ir.And:
		return ir.Int(1).To(t)
	}
	return zeroOf(t)
}
