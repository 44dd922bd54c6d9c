package host

import "kcheck/internal/ir"

// maxWeight bounds an expression's size, counted as a tree.
const maxWeight = 120

var (
	always ir.Expr = ir.Const{T: ir.Bool, Bits: 1}
	never  ir.Expr = ir.Const{T: ir.Bool}
	zero   ir.Expr = ir.Const{T: ir.I64}
	one    ir.Expr = ir.Const{T: ir.I64, Bits: 1}
)

// terms builds simplified expressions, and builds each only once, so that ==
// compares them by structure.
type terms struct{ made map[termKey]ir.Expr }

// A termKey has one operand for a negation, and three for a selection.
type termKey struct {
	op      ir.Op
	x, y, z ir.Expr
}

func newTerms() terms { return terms{map[termKey]ir.Expr{}} }

func (t *terms) intern(key termKey) ir.Expr {
	e, ok := t.made[key]
	if ok {
		return e
	}
	switch {
	case key.y == nil:
		e = &ir.Unary{Op: key.op, X: key.x}
	case key.z == nil:
		e = &ir.Binary{Op: key.op, X: key.x, Y: key.y}
	default:
		e = &ir.Select{Cond: key.x, Then: key.y, Else: key.z}
	}
	if weight(e) > maxWeight {
		e = &ir.Symbol{Name: unnamed, T: e.Type()}
	}
	t.made[key] = e
	return e
}

func weight(e ir.Expr) int {
	switch e := e.(type) {
	case *ir.Unary:
		return 2 + weight(e.X)
	case *ir.Binary:
		return 2 + weight(e.X) + weight(e.Y)
	case *ir.Select:
		return 2 + weight(e.Cond) + weight(e.Then) + weight(e.Else)
	}
	return 0
}

func constant(e ir.Expr) (int64, bool) {
	c, ok := e.(ir.Const)
	return c.Int(), ok && !c.T.IsFloat()
}

func isHidden(e ir.Expr) bool {
	hidden := false
	eachSymbol(e, func(s *ir.Symbol) { hidden = hidden || s.Source.IsHidden() })
	return hidden
}

func eachSymbol(e ir.Expr, visit func(*ir.Symbol)) {
	ir.WalkExpr(e, func(e ir.Expr) {
		if s, ok := e.(*ir.Symbol); ok {
			visit(s)
		}
	})
}

// binary applies an operator to two expressions of one type. Arithmetic that
// leaves 64 bits gives a hidden symbol, since Python's does not wrap.
func (t *terms) binary(op ir.Op, x, y ir.Expr) ir.Expr {
	cx, xConst := x.(ir.Const)
	cy, yConst := y.(ir.Const)
	switch {
	case xConst && yConst:
		if cx.T == ir.I64 && !isExact(op, cx.Int(), cy.Int()) {
			return &ir.Symbol{Name: unnamed, T: ir.I64}
		}
		return ir.Apply(op, cx, cy)
	case x.Type() == ir.Bool && op == ir.And:
		return t.and(x, y)
	case x.Type() == ir.Bool && op == ir.Or:
		return t.or(x, y)
	case x.Type() == ir.I64:
		if simpler := t.simplify(op, x, y); simpler != nil {
			return simpler
		}
	}
	return t.intern(termKey{op: op, x: x, y: y})
}

// simplify returns a simpler form of an integer operation, or nil.
func (t *terms) simplify(op ir.Op, x, y ir.Expr) ir.Expr {
	_, xConst := x.(ir.Const)
	k, yConst := constant(y)
	inner, _ := x.(*ir.Binary)
	selection, _ := x.(*ir.Select)
	switch {
	case xConst && (op == ir.Add || op == ir.Mul || op == ir.Eq || op == ir.Ne):
		return t.binary(op, y, x)
	case x == y && op.IsComparison():
		return ir.Truth(op == ir.Eq || op == ir.Le || op == ir.Ge)
	case x == y && (op == ir.Min || op == ir.Max), y == one && (op == ir.Mul || op == ir.FloorDiv):
		return x
	case x == y && op == ir.Sub, y == zero && op == ir.Mul, y == one && op == ir.Mod:
		return zero
	case yConst && selection != nil && op.IsComparison():
		return t.choose(selection.Cond, t.binary(op, selection.Then, y), t.binary(op, selection.Else, y))
	case yConst && op == ir.Add:
		return t.offset(x, k)
	case yConst && op == ir.Sub:
		return t.offset(x, -k)
	case inner == nil:
		return nil
	case inner.X == y && (op == ir.Sub && inner.Op == ir.Add || op == ir.FloorDiv && inner.Op == ir.Mul):
		return inner.Y
	case inner.Y == y && (op == ir.Sub && inner.Op == ir.Add || op == ir.FloorDiv && inner.Op == ir.Mul):
		return inner.X
	}
	return nil
}

// offset returns x + k, gathering constants.
func (t *terms) offset(x ir.Expr, k int64) ir.Expr {
	if inner, ok := x.(*ir.Binary); ok && (inner.Op == ir.Add || inner.Op == ir.Sub) {
		if c, ok := constant(inner.Y); ok && isExact(ir.Add, abs(c), abs(k)) {
			if inner.Op == ir.Sub {
				c = -c
			}
			x, k = inner.X, k+c
		}
	}
	op := ir.Add
	switch {
	case k == 0:
		return x
	case k < 0:
		op, k = ir.Sub, -k
	}
	return t.intern(termKey{op: op, x: x, y: ir.Int(k)})
}

func abs(k int64) int64 { return max(k, -k) }

func (t *terms) add(x, y ir.Expr) ir.Expr { return t.binary(ir.Add, x, y) }
func (t *terms) sub(x, y ir.Expr) ir.Expr { return t.binary(ir.Sub, x, y) }
func (t *terms) mul(x, y ir.Expr) ir.Expr { return t.binary(ir.Mul, x, y) }

// ceilDiv rounds up a quotient whose divisor is positive.
func (t *terms) ceilDiv(x, y ir.Expr) ir.Expr {
	return t.binary(ir.FloorDiv, t.add(x, t.sub(y, one)), y)
}

func (t *terms) product(factors []ir.Expr) ir.Expr {
	product := one
	for _, factor := range factors {
		product = t.mul(product, factor)
	}
	return product
}

// negated returns x if e is -x, and otherwise nil.
func negated(e ir.Expr) ir.Expr {
	if b, ok := e.(*ir.Binary); ok && b.Op == ir.Sub && b.X == zero {
		return b.Y
	}
	return nil
}

// negate returns -x. It knows -(-n // t) and -(n // -t) for rounding up.
func (t *terms) negate(x ir.Expr) ir.Expr {
	if inner := negated(x); inner != nil {
		return inner
	}
	if b, ok := x.(*ir.Binary); ok && b.Op == ir.FloorDiv {
		k, isConst := constant(b.Y)
		switch n := negated(b.X); {
		case n != nil && (!isConst || k > 0):
			return t.ceilDiv(n, b.Y)
		case k < 0 && isConst, negated(b.Y) != nil:
			return t.ceilDiv(b.X, t.negate(b.Y))
		}
	}
	return t.sub(zero, x)
}

var opposites = [...]ir.Op{ir.Eq: ir.Ne, ir.Ne: ir.Eq, ir.Lt: ir.Ge, ir.Ge: ir.Lt, ir.Le: ir.Gt, ir.Gt: ir.Le}

func (t *terms) not(x ir.Expr) ir.Expr {
	switch x := x.(type) {
	case ir.Const:
		return ir.Truth(!x.IsTrue())
	case *ir.Unary:
		return x.X
	case *ir.Binary:
		switch {
		case x.Op == ir.And:
			return t.or(t.not(x.X), t.not(x.Y))
		case x.Op == ir.Or:
			return t.and(t.not(x.X), t.not(x.Y))
		case x.Op.IsComparison() && !x.X.Type().IsFloat():
			return t.binary(opposites[x.Op], x.X, x.Y)
		}
	}
	return t.intern(termKey{op: ir.Not, x: x})
}

func (t *terms) and(x, y ir.Expr) ir.Expr { return t.logical(ir.And, x, y, always, never) }
func (t *terms) or(x, y ir.Expr) ir.Expr  { return t.logical(ir.Or, x, y, never, always) }

func (t *terms) logical(op ir.Op, x, y, identity, absorbing ir.Expr) ir.Expr {
	switch {
	case x == identity || x == y:
		return y
	case y == identity:
		return x
	case x == absorbing || y == absorbing || t.areOpposite(x, y):
		return absorbing
	}
	return t.intern(termKey{op: op, x: x, y: y})
}

// areOpposite reports whether y is not(x), without building that.
func (t *terms) areOpposite(x, y ir.Expr) bool {
	if u, ok := x.(*ir.Unary); ok {
		return u.X == y
	}
	if u, ok := y.(*ir.Unary); ok {
		return u.X == x
	}
	a, _ := x.(*ir.Binary)
	b, _ := y.(*ir.Binary)
	switch {
	case a == nil || b == nil:
		return false
	case a.Op.IsComparison():
		return b.Op == opposites[a.Op] && a.X == b.X && a.Y == b.Y && !a.X.Type().IsFloat()
	}
	return (a.Op == ir.And && b.Op == ir.Or || a.Op == ir.Or && b.Op == ir.And) &&
		t.areOpposite(a.X, b.X) && t.areOpposite(a.Y, b.Y)
}

// choose returns yes if cond else no.
func (t *terms) choose(cond, yes, no ir.Expr) ir.Expr {
	switch {
	case cond == always || yes == no:
		return yes
	case cond == never:
		return no
	case yes.Type() != ir.Bool:
		return t.intern(termKey{x: cond, y: yes, z: no})
	case yes == always:
		return t.or(cond, no)
	case no == always:
		return t.or(t.not(cond), yes)
	}
	return t.or(t.and(cond, yes), t.and(t.not(cond), no))
}
