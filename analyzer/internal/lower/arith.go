package lower

import (
	"slices"

	"kcheck/internal/ir"
	"kcheck/pyparse"
)

// unify returns the type of a variable that is given both an a and a b. It is
// NumPy's promotion.
func unify(a, b ir.Type) ir.Type {
	if a > b {
		a, b = b, a
	}
	switch {
	case a == ir.Bool, a.IsFloat(), a.IsUnsigned() && b.IsUnsigned(), b.IsSigned():
		return b
	case b.IsFloat():
		return max(b, floatHolding(a))
	case b == ir.U64:
		return ir.F64
	}
	return max(a, b-ir.U8+ir.I16) // the signed type that is wider than b
}

// floatHolding returns the narrowest float that NumPy converts the integer type t to.
func floatHolding(t ir.Type) ir.Type {
	switch t.Size() {
	case 1:
		return ir.F16
	case 2:
		return ir.F32
	}
	return ir.F64
}

// widened returns the 64-bit integer type that Numba computes with a t in.
func widened(t ir.Type) ir.Type {
	if t.IsUnsigned() {
		return ir.U64
	}
	return ir.I64
}

// operandType returns what a t counts as beside a float. Numba, unlike NumPy,
// does not convert a uint16 to a float32.
func operandType(t ir.Type) ir.Type {
	if t == ir.U16 {
		return ir.U32
	}
	return t
}

// resultType returns the type in which Numba computes `a op b`.
func resultType(op ir.Op, a, b ir.Type) ir.Type {
	switch {
	case op == ir.Pow && a.IsFloat() && b.IsInteger():
		return a
	case a.IsFloat() || b.IsFloat():
		return unify(operandType(a), operandType(b))
	case op == ir.Div:
		return ir.F64
	case op == ir.Shl || op == ir.Shr:
		return widened(a)
	case isBitwise(op) && a == ir.Bool && b == ir.Bool:
		return ir.Bool
	case a.IsUnsigned() && b.IsUnsigned():
		return ir.U64
	}
	return ir.I64
}

func isBitwise(op ir.Op) bool { return ir.And <= op && op <= ir.Shr }

var binaryOps = [...]ir.Op{
	pyparse.Add: ir.Add, pyparse.Sub: ir.Sub, pyparse.Mult: ir.Mul, pyparse.Div: ir.Div,
	pyparse.FloorDiv: ir.FloorDiv, pyparse.Mod: ir.Mod, pyparse.Pow: ir.Pow,
	pyparse.LShift: ir.Shl, pyparse.RShift: ir.Shr,
	pyparse.BitAnd: ir.And, pyparse.BitOr: ir.Or, pyparse.BitXor: ir.Xor,
}

func (l *lowerer) binary(operator pyparse.Operator, a, b value, node pyparse.Node) value {
	op := binaryOps[operator]
	x, xScalar := a.(scalar)
	y, yScalar := b.(scalar)
	switch {
	case op == 0:
		return unknownAt(node, "the operator `%s`", operator)
	case xScalar && yScalar:
		return l.arithmetic(op, x, y, node)
	case (op == ir.And || op == ir.Or) && (isBool(a) && isUnknown(b) || isUnknown(a) && isBool(b)):
		return l.arithmetic(op, operand(a, ir.Bool, node), operand(b, ir.Bool, node), node)
	case isUnknown(a):
		return a
	case isUnknown(b):
		return b
	}
	if x, y, ok := complexOperands(a, b); ok {
		return l.complexArithmetic(op, x, y, node)
	}
	s, sTuple := asTuple(a)
	t, tTuple := asTuple(b)
	if sTuple && tTuple && op == ir.Add && len(s.items)+len(t.items) <= maxExprSize {
		return tupleOf(slices.Concat(s.items, t.items)...)
	}
	why := unknownAt(node, "`%s` on %s and %s", operator, describe(a), describe(b))
	why.mistyped = isData(a) && isData(b)
	return why
}

func (l *lowerer) arithmetic(op ir.Op, x, y scalar, node pyparse.Node) value {
	t, basis := resultType(op, x.typ(), y.typ()), jointBasis(x, y)
	if isBitwise(op) {
		l.wantInteger(x.basis.union(y.basis))
		if t.IsFloat() {
			return unknownAt(node, "a bit operation on a float")
		}
	}
	switch meetsInteger := x.typ().IsInteger() || y.typ().IsInteger(); {
	case meetsInteger && op == ir.FloorDiv:
		l.noteHint(basis, divided)
	case meetsInteger && op == ir.Mod:
		l.noteHint(basis, limited)
	}
	if op == ir.Div {
		basis = guessSet{}
	}
	left, right := x.as(t), y.as(t)
	if n, _ := constantInt(y); op == ir.Pow && n == 2 {
		op, right = ir.Mul, left
	}
	return scalar{expr: located(ir.NewBinary(op, left, right), left, right, spanOf(node)), basis: basis}
}

func (l *lowerer) unary(op pyparse.Operator, v value, node pyparse.Node) value {
	if z, ok := v.(complexPair); ok && op != pyparse.Invert {
		if op == pyparse.USub {
			return complexPair{neg(z.re), neg(z.im)}
		}
		return z
	}
	x, ok := v.(scalar)
	if !ok {
		return misuse(v, node, "a number")
	}
	t := x.typ()
	if t.IsInteger() || t == ir.Bool && op != pyparse.Invert {
		t = widened(t)
	}
	result := scalar{expr: x.as(t), basis: x.basis}
	switch op {
	case pyparse.USub:
		result.expr = neg(result.expr)
	case pyparse.Invert:
		l.wantInteger(x.basis)
		if t.IsFloat() {
			return unknownAt(node, "a bit operation on a float")
		}
		result.expr = not(result.expr)
	}
	return result
}
