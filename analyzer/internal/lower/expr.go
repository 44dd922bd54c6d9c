package lower

import (
	"math/big"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// expr emits the effects of e, and returns its value.
func (l *lowerer) expr(e pyparse.Expr) value {
	l.steps++
	v := l.evaluate(e)
	if t, ok := v.(*tuple); ok && t.isOversized() {
		return unknownAt(e, "a tuple that is too large or too deeply nested")
	}
	if s, ok := v.(scalar); ok && !isAtom(s.expr) {
		if small := l.bounded(s.expr); small != s.expr {
			s.expr = small
			return s
		}
	}
	return v
}

func (l *lowerer) evaluate(e pyparse.Expr) value {
	switch e := e.(type) {
	case *pyparse.Name:
		return l.lookup(e)
	case *pyparse.Constant:
		return literal(e)
	case *pyparse.Attribute, *pyparse.Subscript:
		return l.read(l.reference(e))
	case *pyparse.Call:
		return l.call(e, false)
	case *pyparse.BinOp:
		return l.binOp(e)
	case *pyparse.UnaryOp:
		if e.Op == pyparse.Not {
			return number(not(l.test(e.Operand)))
		}
		return l.unary(e.Op, l.expr(e.Operand), e)
	case *pyparse.Compare:
		return number(l.comparison(e))
	case *pyparse.BoolOp:
		return l.boolOp(e.Op, e.Values)
	case *pyparse.IfExp:
		return l.conditional(e)
	case *pyparse.Tuple:
		return l.display(e.Elts)
	case *pyparse.List:
		return l.display(e.Elts)
	case *pyparse.Slice:
		return &tuple{kind: sliceObject, items: []value{l.optional(e.Lower), l.optional(e.Upper), l.optional(e.Step)}}
	case *pyparse.NamedExpr:
		return l.walrus(e)
	case *pyparse.Lambda:
		return closure{e, l.frame}
	case *pyparse.JoinedStr:
		for _, part := range e.Values {
			if field, ok := part.(*pyparse.FormattedValue); ok {
				l.expr(field.Value)
			}
		}
		return unknownAt(e, "an f-string")
	case *pyparse.ListComp, *pyparse.SetComp, *pyparse.DictComp, *pyparse.GeneratorExp:
		return l.skip(e, "a comprehension")
	case *pyparse.Dict, *pyparse.Set:
		return l.skip(e, "a dict or set")
	}
	return l.skip(e, "an expression that kernels cannot hold")
}

func (l *lowerer) optional(e pyparse.Expr) value {
	if e == nil {
		return model.None{}
	}
	return l.expr(e)
}

func literal(e *pyparse.Constant) value {
	switch c := e.Value.(type) {
	case nil:
		return model.None{}
	case bool:
		return number(ir.Truth(c))
	case int64:
		return integer(c)
	case *big.Int:
		if c.IsUint64() {
			return number(ir.Const{T: ir.U64, Bits: c.Uint64()})
		}
		return unknownAt(e, "an integer of more than 64 bits")
	case float64:
		return number(ir.FloatOf(ir.F64, c))
	case complex128:
		return complexPair{ir.FloatOf(ir.F64, real(c)), ir.FloatOf(ir.F64, imag(c))}
	case string:
		return model.String(c)
	case pyparse.Ellipsis:
		return c
	}
	return unknownAt(e, "a bytes literal")
}

func (l *lowerer) binOp(e *pyparse.BinOp) value {
	x, y := l.expr(e.Left), l.expr(e.Right)
	if exponent, _ := constantInt(y); e.Op == pyparse.Pow && exponent < 0 && isLiteral(e) {
		// CPython computes 10**-3 before Numba sees it.
		x = l.cast(x, model.ScalarDType(ir.F64), e)
	}
	return l.binary(e.Op, x, y, e)
}

func isLiteral(e pyparse.Expr) bool {
	switch e := e.(type) {
	case *pyparse.Constant:
		return true
	case *pyparse.UnaryOp:
		return isLiteral(e.Operand)
	case *pyparse.BinOp:
		return isLiteral(e.Left) && isLiteral(e.Right)
	}
	return false
}

// display lowers a tuple, or a list, which kernels can only read.
func (l *lowerer) display(elts []pyparse.Expr) value {
	args, failure := l.spread(elts)
	if failure != nil {
		return failure
	}
	return tupleOf(valuesOf(args)...)
}

// spread evaluates expressions, of which the starred ones give several
// values. If one of those is no tuple, it also returns an unknown.
func (l *lowerer) spread(exprs []pyparse.Expr) (args []argument, failure value) {
	args = make([]argument, 0, len(exprs))
	for _, e := range exprs {
		starred, ok := e.(*pyparse.Starred)
		if !ok {
			args = append(args, argument{value: l.expr(e), node: e})
			continue
		}
		v := l.expr(starred.Value)
		t, ok := asTuple(v)
		if !ok {
			failure = unknownAt(e, "`%s`, of unknown length", l.text(e))
			t = tupleOf(v)
		}
		for _, item := range t.items {
			args = append(args, argument{value: item, node: e, many: !ok})
		}
	}
	return args, failure
}

// walrus binds new variables, since operands that were evaluated earlier may
// still read the target's own.
func (l *lowerer) walrus(e *pyparse.NamedExpr) value {
	v := l.mapLeaves(l.expr(e.Value), func(path string, leaf ir.Expr) ir.Expr {
		if isViewPart(path) && isInvariant(leaf) {
			return leaf
		}
		held := l.temporary(leaf).(*ir.Var)
		if !isViewPart(path) {
			held.Name = e.Target.ID + path
		}
		return held
	})
	l.frame.env[l.frame.slots[e.Target.ID]] = v
	return v
}

// operand returns v as a real number. Anything else becomes an opaque t.
func operand(v value, t ir.Type, node pyparse.Node) scalar {
	if s, ok := v.(scalar); ok {
		return s
	}
	return scalar{expr: misuse(v, node, "a number").as(t), basis: untracked}
}

// whole returns v, which is used as an integer, as one of type t.
func (l *lowerer) whole(v value, t ir.Type, node pyparse.Node) ir.Expr {
	s := operand(v, t, node)
	l.wantInteger(s.basis)
	return s.as(t)
}

// cast converts v to a scalar or complex dtype.
func (l *lowerer) cast(v value, dtype *model.DType, node pyparse.Node) value {
	t := dtype.Scalar
	if dtype.Fields != nil {
		return unknownAt(node, "a cast to a record")
	}
	if dtype.Complex {
		if z, ok := v.(complexPair); ok {
			return complexPair{convert(t, z.re), convert(t, z.im)}
		}
		return toComplex(operand(v, t, node), t)
	}
	return number(operand(v, t, node).as(t))
}
