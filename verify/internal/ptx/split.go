package ptx

import "kcheck/internal/ir"

// A split gives an I64 as a register plus a constant. Neighbouring elements, as
// in a stencil or an unrolled loop, then have addresses with equal roots, which
// the assembler computes once and whose loads it can merge.
type split struct {
	root         value // which nothing sets again while the split is in use
	displacement int64
}

func partsOf(v value) split {
	switch {
	case v.split != nil:
		return *v.split
	case v.isConstant():
		return split{integer(0), v.low}
	}
	return split{v, 0}
}

// splitOf returns the split of x op y, or nil if it has no constant part.
func (e *emitter) splitOf(op ir.Op, x, y value) *split {
	if op == ir.Mul && x.isConstant() {
		x, y = y, x
	}
	if x.t != ir.I64 || op != ir.Add && op != ir.Sub && (op != ir.Mul || !y.isConstant()) {
		return nil
	}
	left, right := partsOf(x), partsOf(y)
	displacement := ir.Apply(op, ir.Int(left.displacement), ir.Int(right.displacement)).Int()
	if displacement == 0 {
		return nil
	}
	if op == ir.Mul {
		right.root = y
	}
	return &split{e.binary(op, left.root, right.root), displacement}
}
