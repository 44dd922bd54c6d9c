package ir

// NewBinary returns x op y, folded if both are constants or if one is the
// operator's integer identity.
func NewBinary(op Op, x, y Expr) Expr {
	cx, xConst := x.(Const)
	cy, yConst := y.(Const)
	switch {
	case xConst && yConst:
		return Apply(op, cx, cy)
	case yConst && isIdentity(op, cy):
		return x
	case xConst && (op == Add || op == Mul) && isIdentity(op, cx):
		return y
	}
	return &Binary{Op: op, X: x, Y: y}
}

func isIdentity(op Op, c Const) bool {
	switch op {
	case Add, Sub:
		return c.T.IsInteger() && c.Bits == 0
	case Mul, FloorDiv:
		return c.T.IsInteger() && c.Bits == 1
	}
	return false
}

// NewUnary returns op x, folded if x is constant.
func NewUnary(op Op, x Expr) Expr {
	if c, ok := x.(Const); ok {
		return ApplyUnary(op, c)
	}
	return &Unary{Op: op, X: x}
}

// NewConvert returns x as a t.
func NewConvert(t Type, x Expr) Expr {
	if x.Type() == t {
		return x
	}
	if c, ok := x.(Const); ok {
		return c.To(t)
	}
	return &Convert{T: t, X: x}
}
