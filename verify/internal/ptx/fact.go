package ptx

import (
	"math"
	"math/bits"

	"kcheck/internal/ir"
)

// A fact is what is known of a value's [ir.Const] bits, read as an int64: their
// range, and how many low bits are zero. Of a float, nothing is ever known
// unless it is a constant.
type fact struct {
	low, high int64
	zeros     int
}

func exactly(v int64) fact   { return fact{v, v, bits.TrailingZeros64(uint64(v))} }
func factOf(c ir.Const) fact { return exactly(c.Int()) }

func between(low, high int64) fact {
	if low == high {
		return exactly(low)
	}
	return fact{low: low, high: high}
}

func anyOf(t ir.Type) fact {
	width := 8 * t.Size()
	switch {
	case t == ir.Bool:
		return between(0, 1)
	case !t.IsInteger() || width == 64:
		return between(math.MinInt64, math.MaxInt64)
	case t.IsSigned():
		return between(-1<<(width-1), 1<<(width-1)-1)
	}
	return between(0, 1<<width-1)
}

func (f fact) isConstant() bool      { return f.low == f.high }
func (f fact) fits(t ir.Type) bool   { return anyOf(t).low <= f.low && f.high <= anyOf(t).high }
func (f fact) as(t ir.Type) ir.Const { return ir.Const{T: t, Bits: uint64(f.low)} }

func (f fact) join(g fact) fact {
	return fact{min(f.low, g.low), max(f.high, g.high), min(f.zeros, g.zeros)}
}

// wrapTo gives up the range, but not the zeros, if it leaves t.
func (f fact) wrapTo(t ir.Type) fact {
	if !f.fits(t) {
		f.low, f.high = anyOf(t).low, anyOf(t).high
	}
	return f
}

func convertFact(to, from ir.Type, x fact) fact {
	switch {
	case x.isConstant():
		return factOf(x.as(from).To(to))
	case to.IsInteger() && !from.IsFloat():
		return x.wrapTo(to)
	}
	return anyOf(to)
}

// binaryFact describes x op y for operands of type t.
func binaryFact(op ir.Op, t ir.Type, x, y fact) fact {
	natural := x.low >= 0 && y.low >= 0
	switch {
	case x.isConstant() && y.isConstant():
		return factOf(ir.Apply(op, x.as(t), y.as(t)))
	case op.IsComparison() && (t.IsSigned() || natural):
		return compareFact(op, x, y)
	case op.IsComparison():
		return anyOf(ir.Bool)
	case t.IsFloat():
		return anyOf(t)
	case op == ir.Add, op == ir.Sub, op == ir.Mul:
		return ringFact(op, x, y).wrapTo(t)
	case op == ir.Mod && y.low >= 0:
		return between(0, max(y.high-1, 0))
	case op == ir.Min && (t.IsSigned() || natural):
		return between(min(x.low, y.low), min(x.high, y.high))
	case op == ir.Max && (t.IsSigned() || natural), op == ir.Or && t == ir.Bool:
		return between(max(x.low, y.low), max(x.high, y.high))
	case op == ir.And && natural:
		return between(0, min(x.high, y.high))
	case op == ir.FloorDiv && natural && y.low > 0:
		return between(x.low/y.high, x.high/y.low)
	case op == ir.Shr && natural:
		return between(x.low>>y.high, x.high>>y.low)
	}
	return anyOf(t)
}

func compareFact(op ir.Op, x, y fact) fact {
	if x.high < y.low || y.high < x.low || op != ir.Eq && op != ir.Ne {
		// The comparison is monotonic here, so its extremes decide it.
		first, second := ir.Apply(op, ir.Int(x.low), ir.Int(y.high)), ir.Apply(op, ir.Int(x.high), ir.Int(y.low))
		return factOf(first).join(factOf(second))
	}
	return anyOf(ir.Bool)
}

// ringFact handles +, - and *, whose extremes lie at the corners.
func ringFact(op ir.Op, x, y fact) fact {
	f := fact{low: math.MaxInt64, high: math.MinInt64, zeros: min(x.zeros, y.zeros)}
	if op == ir.Mul {
		f.zeros = min(x.zeros+y.zeros, 64)
	}
	for _, a := range [...]int64{x.low, x.high} {
		for _, b := range [...]int64{y.low, y.high} {
			rough := ir.Apply(op, ir.Int(a).To(ir.F64), ir.Int(b).To(ir.F64)).Float()
			if math.Abs(rough) > 1<<62 {
				return fact{math.MinInt64, math.MaxInt64, f.zeros}
			}
			corner := ir.Apply(op, ir.Int(a), ir.Int(b)).Int()
			f.low, f.high = min(f.low, corner), max(f.high, corner)
		}
	}
	return f
}
