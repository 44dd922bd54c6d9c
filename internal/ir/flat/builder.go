package flat

import "kcheck/internal/ir"

// A builder emits code, folding constants and reusing values as it goes.
//
// Operators read only registers that keep their value for the rest of the
// current scope, so equal operands mean equal results. What changes lives in
// cells: a cell is written to its home register, and is read from a copy.
// Shadows are computed for everything; [Program.sweep] keeps those that matter.
type builder struct {
	*Program
	cold   bool
	inputs map[ir.Expr]Reg
	labels []int // position in Code, by label; a jump's Target is a label until the sweep

	homes   []Reg // by cell
	current []Reg // by cell: a register known to hold its value, or 0
	values  map[operation]Reg
	limits  map[Reg]uint64 // the register is known to be Below this

	// What to undo on leaving a scope, and what the scope changed.
	bindings   []binding
	operations []operation
	written    []cell
}

type (
	cell  int
	label = int

	operation struct {
		code    Opcode
		op      ir.Op
		t       ir.Type
		a, b, c Reg
	}
	binding struct {
		cell     cell
		previous Reg
	}
	// A scope is code that is entered only at its top.
	scope struct{ bindings, operations, written int }
)

func (b *builder) emit(in Instr) {
	in.Cold = b.cold
	b.Code = append(b.Code, in)
}

func (b *builder) newReg(t ir.Type) Reg {
	b.Regs = append(b.Regs, Register{Type: t})
	return Reg(len(b.Regs) - 1)
}

// mutable returns a new register, set to initial. It must not be an operand
// of [builder.pure] in a scope that goes on to change it.
func (b *builder) mutable(initial Reg) Reg {
	r := b.newReg(b.Regs[initial].Type)
	b.move(r, initial)
	return r
}

func (b *builder) move(dst, src Reg) { b.emit(Instr{Code: Move, Dst: dst, A: src}) }

// update applies an operator to a mutable register in place.
func (b *builder) update(r Reg, op ir.Op, operand Reg) {
	b.emit(Instr{Code: Binary, Op: op, Dst: r, A: r, B: operand})
}

func (b *builder) input(e ir.Expr) Reg {
	r, ok := b.inputs[e]
	if !ok {
		r = b.newReg(e.Type())
		b.Regs[r].Input, b.inputs[e] = e, r
	}
	return r
}

func (b *builder) int(v int64) Reg    { return b.input(ir.Int(v)) }
func (b *builder) zero(t ir.Type) Reg { return b.input(ir.Const{T: t}) }

func (b *builder) constant(r Reg) (ir.Const, bool) {
	c, ok := b.Regs[r].Input.(ir.Const)
	return c, ok
}

func (b *builder) isZero(r Reg) bool {
	c, ok := b.constant(r)
	return ok && c.Bits == 0
}

func (b *builder) newLabel() label {
	b.labels = append(b.labels, -1)
	return len(b.labels) - 1
}

func (b *builder) place(l label) { b.labels[l] = len(b.Code) }
func (b *builder) jump(l label)  { b.emit(Instr{Code: Jump, Target: l}) }

// branch emits a JumpIf or a JumpUnless.
func (b *builder) branch(code Opcode, cond Reg, l label) {
	if c, ok := b.constant(cond); !ok {
		b.emit(Instr{Code: code, A: cond, Target: l})
	} else if c.IsTrue() == (code == JumpIf) {
		b.jump(l)
	}
}

// rarely emits cold code that runs if cond holds.
func (b *builder) rarely(cond Reg, then func()) {
	if b.isZero(cond) {
		return
	}
	end, wasCold, s := b.newLabel(), b.cold, b.open()
	b.branch(JumpUnless, cond, end)
	b.cold = true
	then()
	b.cold = wasCold
	b.close(s)
	b.place(end)
}

func (b *builder) newCell(initial Reg) cell {
	b.homes = append(b.homes, b.mutable(initial))
	b.current = append(b.current, 0)
	c := cell(len(b.homes) - 1)
	b.bind(c, initial)
	return c
}

// bind notes where a cell's value is to be found; 0 means only at its home.
func (b *builder) bind(c cell, r Reg) {
	b.bindings = append(b.bindings, binding{c, b.current[c]})
	b.current[c] = r
}

func (b *builder) get(c cell) Reg {
	if b.current[c] == 0 {
		b.bind(c, b.mutable(b.homes[c]))
	}
	return b.current[c]
}

func (b *builder) set(c cell, r Reg) {
	if b.current[c] != r {
		b.move(b.homes[c], r)
		b.bind(c, r)
		b.written = append(b.written, c)
	}
}

func (b *builder) open() scope { return scope{len(b.bindings), len(b.operations), len(b.written)} }

// rewind returns to what was known at the top of s.
func (b *builder) rewind(s scope) {
	for i := len(b.bindings) - 1; i >= s.bindings; i-- {
		b.current[b.bindings[i].cell] = b.bindings[i].previous
	}
	for _, o := range b.operations[s.operations:] {
		delete(b.values, o)
	}
	b.bindings, b.operations = b.bindings[:s.bindings], b.operations[:s.operations]
}

// close keeps what is known on every path through s.
func (b *builder) close(s scope) {
	b.rewind(s)
	for _, c := range b.written[s.written:] {
		if b.current[c] != 0 {
			b.bind(c, 0)
		}
	}
}

// pure returns a register that holds the result of o.
func (b *builder) pure(o operation) Reg {
	r, ok := b.values[o]
	if !ok {
		r = b.newReg(o.t)
		b.emit(Instr{Code: o.code, Op: o.op, Dst: r, A: o.a, B: o.b, C: o.c})
		b.values[o] = r
		b.operations = append(b.operations, o)
	}
	return r
}

func (b *builder) binary(op ir.Op, x, y Reg) Reg {
	cx, xConst := b.constant(x)
	cy, yConst := b.constant(y)
	t := b.Regs[x].Type
	if xConst && yConst {
		return b.input(ir.Apply(op, cx, cy))
	}
	if commutes := op == ir.Add || op == ir.Mul || op == ir.And || op == ir.Or; commutes && !t.IsFloat() {
		if xConst || !yConst && x > y {
			x, y, cy, yConst = y, x, cx, xConst
		}
		switch isZero, isOne := yConst && cy.Bits == 0, yConst && cy.Bits == 1; {
		case isZero && (op == ir.Add || op == ir.Or),
			isOne && (op == ir.Mul || op == ir.And && t == ir.Bool),
			x == y && (op == ir.And || op == ir.Or):
			return x
		case isZero, isOne && op == ir.Or && t == ir.Bool:
			return y
		}
	}
	if op.IsComparison() {
		t = ir.Bool
	}
	return b.pure(operation{code: Binary, op: op, t: t, a: x, b: y})
}

func (b *builder) unary(op ir.Op, x Reg) Reg {
	if c, ok := b.constant(x); ok {
		return b.input(ir.ApplyUnary(op, c))
	}
	return b.pure(operation{code: Unary, op: op, t: b.Regs[x].Type, a: x})
}

func (b *builder) below(x, y Reg) Reg {
	if bound, ok := b.constant(y); ok {
		if c, ok := b.constant(x); ok {
			return b.input(ir.Truth(c.Bits < bound.Bits))
		}
		if limit, ok := b.limits[x]; ok && limit <= bound.Bits {
			return b.input(ir.Truth(true))
		}
	}
	return b.pure(operation{code: Below, t: ir.Bool, a: x, b: y})
}

func (b *builder) convert(t ir.Type, x Reg) Reg {
	if c, ok := b.constant(x); ok {
		return b.input(c.To(t))
	}
	if b.Regs[x].Type == t {
		return x
	}
	return b.pure(operation{code: Convert, t: t, a: x})
}

func (b *builder) choose(cond, then, other Reg) Reg {
	if c, ok := b.constant(cond); then == other || ok && c.IsTrue() {
		return then
	} else if ok {
		return other
	}
	return b.pure(operation{code: Select, t: b.Regs[then].Type, a: cond, b: then, c: other})
}
