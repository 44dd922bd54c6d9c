package solver

import (
	"math"
	"math/bits"
)

// The ends of an unbounded range. No finite number in a term reaches them.
const (
	Inf      = math.MaxInt64
	MinusInf = -math.MaxInt64
)

// An interval is a range that holds a value whatever the query.
type interval struct{ lo, hi int64 }

var anything = interval{MinusInf, Inf}

func isFinite(a int64) bool { return MinusInf < a && a < Inf }

// add and mul report false unless the result is exact and finite.
func add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0) && isFinite(sum)
}

func mul(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(abs(a)), uint64(abs(b)))
	return a * b, high == 0 && low < Inf
}

func abs(a int64) int64 { return max(a, -a) }

func gcd(a, b int64) int64 {
	for a, b = abs(a), abs(b); b != 0; {
		a, b = b, a%b
	}
	return a
}

// floorDiv rounds down, and gives 0 for a divisor of 0 as a kernel does.
func floorDiv(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	q := a / b
	if a%b != 0 && (a < 0) != (b < 0) {
		q--
	}
	return q
}

func floorMod(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return a - b*floorDiv(a, b)
}

// addEnds adds two like ends of intervals, giving outward if either is infinite.
func addEnds(a, b, outward int64) int64 {
	if sum, ok := add(a, b); ok && isFinite(a) && isFinite(b) {
		return sum
	}
	return outward
}

func (a interval) plus(b interval) interval {
	return interval{addEnds(a.lo, b.lo, MinusInf), addEnds(a.hi, b.hi, Inf)}
}

func (a interval) times(b interval) interval {
	result := interval{Inf, MinusInf}
	for _, x := range [2]int64{a.lo, a.hi} {
		for _, y := range [2]int64{b.lo, b.hi} {
			corner, ok := mul(x, y)
			if !ok {
				corner = Inf
				if (x < 0) != (y < 0) {
					corner = MinusInf
				}
			}
			result = interval{min(result.lo, corner), max(result.hi, corner)}
		}
	}
	// A product that is wholly beyond 64 bits still needs a finite near end.
	return interval{min(result.lo, Inf-1), max(result.hi, MinusInf+1)}
}

func (a interval) union(b interval) interval {
	return interval{min(a.lo, b.lo), max(a.hi, b.hi)}
}

// nearestZero returns the point of a that makes the simplest witness.
func (a interval) nearestZero() int64 { return min(max(0, a.lo), a.hi) }

// Range returns bounds that t obeys whatever the query. They need not be tight.
func (s *Solver) Range(t Term) (lo, hi int64) {
	span := s.span(t)
	return span.lo, span.hi
}

func (s *Solver) span(t Term) interval {
	span := interval{t.k, t.k}
	for _, p := range t.parts {
		scaled := s.nodes[p.v].span
		switch p.c {
		case 1:
		case -1:
			scaled = interval{-scaled.hi, -scaled.lo}
		default:
			scaled = scaled.times(interval{p.c, p.c})
		}
		span = span.plus(scaled)
	}
	return span
}
