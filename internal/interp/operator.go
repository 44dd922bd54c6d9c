package interp

import (
	"math"

	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
)

// An operator computes d from a, b and c, lane by lane. A lane holds the Bits
// of an [ir.Const].
type operator func(d, a, b, c []uint64)

// operatorFor returns nil if the instruction has an effect. The commonest
// operators have loops of their own; the rest defer to package ir.
func operatorFor(in *flat.Instr, regs []flat.Register) operator {
	from, to, op := regs[in.A].Type, regs[in.Dst].Type, in.Op
	switch in.Code {
	case flat.Move:
		return move
	case flat.Select:
		return choose
	case flat.Below:
		return integerOperator(ir.Lt, ir.U64)
	case flat.Math:
		return mathOperator(in.Func, to, [3]ir.Type{from, regs[in.B].Type, regs[in.C].Type})
	case flat.Convert:
		return conversion(from, to)
	case flat.Unary:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, _ uint64) uint64 { return ir.ApplyUnary(op, ir.Const{T: from, Bits: x}).Bits })
		}
	case flat.Binary:
		fast := integerOperator
		if from.IsFloat() {
			fast = floatOperator
		}
		if f := fast(op, from); f != nil {
			return f
		}
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 {
				return ir.Apply(op, ir.Const{T: from, Bits: x}, ir.Const{T: from, Bits: y}).Bits
			})
		}
	}
	return nil
}

// zip is small enough to be inlined, and f with it.
func zip(d, a, b []uint64, f func(x, y uint64) uint64) {
	a, b = a[:len(d)], b[:len(d)]
	for i := range d {
		d[i] = f(a[i], b[i])
	}
}

func move(d, a, _, _ []uint64) { copy(d, a) }

func choose(d, a, b, c []uint64) {
	a, b, c = a[:len(d)], b[:len(d)], c[:len(d)]
	for i := range d {
		d[i] = b[i]&-a[i] | c[i]&(a[i]-1)
	}
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func float(bits uint64) float64 { return math.Float64frombits(bits) }
func double(x float64) uint64   { return math.Float64bits(x) }
func single(x float64) uint64   { return math.Float64bits(float64(float32(x))) }

func conversion(from, to ir.Type) operator {
	switch {
	case !from.IsFloat() && (to == ir.I64 || to == ir.U64), from.IsFloat() && to == ir.F64:
		return move
	case from == ir.F64 && to == ir.F32:
		return narrowFloat
	case from.IsSigned() && to == ir.F64:
		return signedToFloat
	}
	return func(d, a, b, _ []uint64) {
		zip(d, a, b, func(x, _ uint64) uint64 { return ir.Const{T: from, Bits: x}.To(to).Bits })
	}
}

func narrowFloat(d, a, b, _ []uint64) {
	zip(d, a, b, func(x, _ uint64) uint64 { return single(float(x)) })
}

func signedToFloat(d, a, b, _ []uint64) {
	zip(d, a, b, func(x, _ uint64) uint64 { return double(float64(int64(x))) })
}

// swapped turns a < b into a > b.
func swapped(f operator) operator { return func(d, a, b, c []uint64) { f(d, b, a, c) } }

func integerOperator(op ir.Op, t ir.Type) operator {
	switch wide := t.Size() == 8; {
	case op == ir.And:
		return func(d, a, b, _ []uint64) { zip(d, a, b, func(x, y uint64) uint64 { return x & y }) }
	case op == ir.Or:
		return func(d, a, b, _ []uint64) { zip(d, a, b, func(x, y uint64) uint64 { return x | y }) }
	case op == ir.Eq:
		return func(d, a, b, _ []uint64) { zip(d, a, b, func(x, y uint64) uint64 { return truth(x == y) }) }
	case op == ir.Ne:
		return func(d, a, b, _ []uint64) { zip(d, a, b, func(x, y uint64) uint64 { return truth(x != y) }) }
	case op == ir.Add && wide:
		return func(d, a, b, _ []uint64) { zip(d, a, b, func(x, y uint64) uint64 { return x + y }) }
	case op == ir.Sub && wide:
		return func(d, a, b, _ []uint64) { zip(d, a, b, func(x, y uint64) uint64 { return x - y }) }
	case op == ir.Mul && wide:
		return func(d, a, b, _ []uint64) { zip(d, a, b, func(x, y uint64) uint64 { return x * y }) }
	case op == ir.Lt && t == ir.U64:
		return func(d, a, b, _ []uint64) { zip(d, a, b, func(x, y uint64) uint64 { return truth(x < y) }) }
	case t == ir.U64:
		return nil
	case op == ir.Lt:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return truth(int64(x) < int64(y)) })
		}
	case op == ir.Le:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return truth(int64(x) <= int64(y)) })
		}
	case op == ir.Gt:
		return swapped(integerOperator(ir.Lt, t))
	case op == ir.Ge:
		return swapped(integerOperator(ir.Le, t))
	}
	return nil
}

func floatOperator(op ir.Op, t ir.Type) operator {
	switch {
	case op == ir.Lt:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return truth(float(x) < float(y)) })
		}
	case op == ir.Le:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return truth(float(x) <= float(y)) })
		}
	case op == ir.Gt:
		return swapped(floatOperator(ir.Lt, t))
	case op == ir.Ge:
		return swapped(floatOperator(ir.Le, t))
	case t == ir.F32 && ir.Add <= op && op <= ir.Div:
		exact := floatOperator(op, ir.F64)
		return func(d, a, b, c []uint64) {
			exact(d, a, b, c)
			narrowFloat(d, d, b, c)
		}
	case t != ir.F64:
		return nil
	case op == ir.Add:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return double(float(x) + float(y)) })
		}
	case op == ir.Sub:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return double(float(x) - float(y)) })
		}
	case op == ir.Mul:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return double(float(x) * float(y)) })
		}
	case op == ir.Div:
		return func(d, a, b, _ []uint64) {
			zip(d, a, b, func(x, y uint64) uint64 { return double(float(x) / float(y)) })
		}
	}
	return nil
}
