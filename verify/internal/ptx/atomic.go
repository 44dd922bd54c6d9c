package ptx

import "kcheck/internal/ir"

var atomicOperators = map[ir.AtomicOp]ir.Op{
	ir.AtomicAdd: ir.Add, ir.AtomicSub: ir.Sub, ir.AtomicAnd: ir.And, ir.AtomicOr: ir.Or, ir.AtomicXor: ir.Xor,
	ir.AtomicMin: ir.Min, ir.AtomicMax: ir.Max, ir.AtomicNanMin: ir.Min, ir.AtomicNanMax: ir.Max,
}

// atomic updates an aligned element, and returns its old stored bits.
func (e *emitter) atomic(op ir.AtomicOp, p place, operand, expected value) value {
	t := operand.t
	if p.space == "local" { // which no other thread sees
		old := e.load(p, t.Size())
		e.store(p, t.Size(), e.toStored(e.updated(op, e.fromStored(t, old), operand, expected)))
		return old
	}
	name := e.nativeAtomic(op, t)
	if name == "" {
		return e.swapLoop(p, t, func(old value) value { return e.updated(op, old, operand, expected) })
	}
	operands := []any{p, operand}
	switch op {
	case ir.AtomicSub:
		operands[1] = e.unary(ir.Neg, operand)
	case ir.AtomicCAS:
		operands = []any{p, expected, operand}
	}
	return e.compute(storedType(t), "atom."+p.space+"."+name, operands...)
}

// nativeAtomic returns the end of an atom instruction, or "" if there is none.
func (e *emitter) nativeAtomic(op ir.AtomicOp, t ir.Type) string {
	operator := atomicOperators[op]
	adds := operator == ir.Add || operator == ir.Sub
	switch {
	case t.Size() < 4:
	case adds && t == ir.F64 && e.capability >= pascal:
		e.require(50, pascal)
		return "add.f64"
	case adds && t == ir.F32:
		return "add.f32"
	case t.IsFloat():
	case adds:
		return "add." + typed(storedType(t))
	case operator == ir.Min, operator == ir.Max:
		return mnemonics[operator] + "." + typed(t)
	case operator != 0:
		return mnemonics[operator] + "." + untyped(t)
	case op == ir.AtomicExch, op == ir.AtomicCAS:
		return string(op) + "." + untyped(t)
	case t == ir.U32:
		return string(op) + ".u32"
	}
	return ""
}

// updated returns what an atomic leaves in an element that held old.
func (e *emitter) updated(op ir.AtomicOp, old, operand, expected value) value {
	switch op {
	case ir.AtomicExch:
		return operand
	case ir.AtomicCAS:
		return e.choose(e.binary(ir.Eq, old, expected), operand, old)
	case ir.AtomicInc:
		return e.choose(e.binary(ir.Ge, old, operand), number(old.t, 0), e.binary(ir.Add, old, number(old.t, 1)))
	case ir.AtomicDec:
		wraps := e.binary(ir.Or, e.binary(ir.Eq, old, number(old.t, 0)), e.binary(ir.Gt, old, operand))
		return e.choose(wraps, operand, e.binary(ir.Sub, old, number(old.t, 1)))
	case ir.AtomicMin: // which, unlike nanmin, leaves a NaN in place
		return e.choose(e.binary(ir.Lt, operand, old), operand, old)
	case ir.AtomicMax:
		return e.choose(e.binary(ir.Gt, operand, old), operand, old)
	}
	return e.binary(atomicOperators[op], old, operand)
}

// swapLoop updates an element by compare-and-swap. It needs no fuel, since a
// retry means that another thread got through. An element narrower than a word
// is swapped within its word.
func (e *emitter) swapLoop(p place, t ir.Type, update func(old value) value) value {
	kind, width := storedType(t), 8*t.Size()
	var shift value
	if width < 32 {
		shift = e.binary(ir.Mul, e.binary(ir.And, e.convert(kind, p.address), number(kind, 3)), number(kind, 8))
		p.address = e.binary(ir.And, p.address, number(p.address.t, -4))
	}
	seen, old := e.load(p, kind.Size()), e.register(kind)
	e.repeat(func() value {
		assumed := e.variable(seen)
		e.move(old, assumed)
		if width < 32 {
			e.move(old, e.binary(ir.Shr, assumed, shift))
		}
		next := e.toStored(update(e.fromStored(t, old)))
		if width < 32 {
			next = e.compute(kind, "bfi.b32", next, assumed, shift, width)
		}
		e.emit("atom."+p.space+".cas."+untyped(kind), seen, p, assumed, next)
		return e.binary(ir.Ne, seen, assumed)
	})
	return old
}
