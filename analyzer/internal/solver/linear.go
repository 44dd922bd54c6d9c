package solver

import (
	"math"
	"slices"
)

// A reasons set has a bit for each open case split that a fact rests on.
type reasons uint64

// A fact says term >= 0.
type fact struct {
	term Term
	why  reasons
}

// A row is a fact whose parts name columns in place of variables.
type row struct {
	parts []part
	k     int64
	why   reasons
	hash  uint64 // linear in the parts, so that the opposite row has the negated hash
	dead  bool
}

// A column is one unknown of the linear problem.
type column struct {
	v Var
	// rows lists those that mention it, dead ones too. Once it is eliminated,
	// it keeps only those that bounded it then.
	rows []int32
	// These count the live rows that bound it from below and from above: all of
	// them, and those in which its coefficient is not one.
	bounds, steep [2]int32
	value         int64
}

// An eliminator solves linear facts over the integers by Fourier-Motzkin
// elimination, rounding each derived row. Its buffers outlive each problem.
type eliminator struct {
	columns   []column
	rows      []row
	live      int
	index     rowIndex
	equations [][2]int32 // pairs of opposite rows with no room between them
	order     []int32    // of elimination
	arena     []part
	work      int64

	conflict   reasons
	infeasible bool
}

type linearOutcome uint8

const (
	solved     linearOutcome = iota // the columns' values satisfy the facts
	infeasible                      // for the reasons in conflict
	gap                             // one column has no integer between its bounds
	tooHard
)

const (
	maxLiveRows = 300
	maxRows     = 1500
	// Bounds beyond this rarely decide a query, and often overflow one.
	wideBound = 1<<31 - 2
)

// solve returns, for a gap, the variable and the integer just below the gap.
func (e *eliminator) solve(s *Solver, facts []fact) (linearOutcome, Var, int64) {
	e.load(s, facts)
	for !e.infeasible && e.live > 0 {
		if !e.eliminateOne() {
			return tooHard, 0, 0
		}
	}
	if e.infeasible {
		return infeasible, 0, 0
	}
	return e.substituteBack()
}

// variables returns the unknowns of the latest problem.
func (e *eliminator) variables() []Var {
	vars := make([]Var, len(e.columns))
	for i := range e.columns {
		vars[i] = e.columns[i].v
	}
	return vars
}

func (e *eliminator) load(s *Solver, facts []fact) {
	e.index.reset()
	e.columns, e.rows, e.equations, e.order, e.arena = e.columns[:0], e.rows[:0], e.equations[:0], e.order[:0], e.arena[:0]
	e.live, e.infeasible = 0, false
	s.epoch++
	for _, f := range facts {
		start := len(e.arena)
		for _, p := range f.term.parts {
			n := &s.nodes[p.v]
			if n.seen != s.epoch {
				n.seen, n.group = s.epoch, int32(len(e.columns))
				e.addColumn(p.v)
			}
			e.arena = append(e.arena, part{Var(n.group), p.c})
		}
		parts := e.arena[start:]
		slices.SortFunc(parts, func(a, b part) int { return int(a.v - b.v) })
		e.insert(row{parts: parts, k: f.term.k, why: f.why})
	}
	for i := range e.columns {
		span := s.nodes[e.columns[i].v].span
		if span.lo > -wideBound {
			e.arena = append(e.arena, part{Var(i), 1})
			e.insert(row{parts: e.arena[len(e.arena)-1:], k: -span.lo})
		}
		if span.hi < wideBound {
			e.arena = append(e.arena, part{Var(i), -1})
			e.insert(row{parts: e.arena[len(e.arena)-1:], k: span.hi})
		}
	}
}

func (e *eliminator) addColumn(v Var) {
	n := len(e.columns)
	e.columns = slices.Grow(e.columns, 1)[:n+1]
	e.columns[n] = column{v: v, rows: e.columns[n].rows[:0]}
}

// scramble gives each column an arbitrary weight in the hash of a row.
func scramble(column Var) uint64 {
	x := uint64(column+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	return x ^ x>>27
}

// insert rounds r and adds it, unless a parallel row is as tight.
func (e *eliminator) insert(r row) {
	e.work++
	var divisor int64
	for _, p := range r.parts {
		if divisor = gcd(divisor, p.c); divisor == 1 {
			break
		}
	}
	if divisor == 0 {
		e.failIf(r.k < 0, r.why)
		return
	}
	if divisor > 1 {
		r.k = floorDiv(r.k, divisor)
		for i := range r.parts {
			r.parts[i].c /= divisor
		}
	}
	for _, p := range r.parts {
		r.hash += scramble(p.v) * uint64(p.c)
	}
	if i := e.find(r.hash, r.parts, 1); i >= 0 {
		if e.rows[i].k <= r.k {
			return
		}
		e.kill(i)
	}
	this := int32(len(e.rows))
	if i := e.find(-r.hash, r.parts, -1); i >= 0 {
		e.failIf(e.rows[i].k < -r.k, r.why|e.rows[i].why)
		if e.rows[i].k == -r.k {
			e.equations = append(e.equations, [2]int32{i, this})
		}
	}
	e.rows = append(e.rows, r)
	e.index.set(r.hash, this)
	e.count(&r, 1)
	for _, p := range r.parts {
		e.columns[p.v].rows = append(e.columns[p.v].rows, this)
	}
}

// find returns the live row whose parts are the given ones times sign, or -1.
func (e *eliminator) find(hash uint64, parts []part, sign int64) int32 {
	i := e.index.get(hash)
	if i < 0 || e.rows[i].dead || !slices.EqualFunc(e.rows[i].parts, parts, func(a, b part) bool { return a.v == b.v && a.c == sign*b.c }) {
		return -1
	}
	return i
}

func (e *eliminator) failIf(fails bool, why reasons) {
	if fails && !e.infeasible {
		e.infeasible, e.conflict = true, why
	}
}

func (e *eliminator) kill(i int32) {
	e.rows[i].dead = true
	e.count(&e.rows[i], -1)
}

func (e *eliminator) count(r *row, change int32) {
	e.live += int(change)
	for _, p := range r.parts {
		c, side := &e.columns[p.v], 0
		if p.c < 0 {
			side = 1
		}
		c.bounds[side] += change
		if abs(p.c) > 1 {
			c.steep[side] += change
		}
	}
}

func (r *row) coefficient(column int32) int64 { return Term{parts: r.parts}.Coefficient(Var(column)) }

// eliminateOne projects a column away. It fails if the rows grow too many.
func (e *eliminator) eliminateOne() bool {
	chosen, equation, hasEquation := e.takeEquation()
	if !hasEquation {
		chosen = e.cheapestColumn()
	}
	e.order = append(e.order, chosen)
	c := &e.columns[chosen]
	c.rows = slices.DeleteFunc(c.rows, func(i int32) bool { return e.rows[i].dead })
	for _, i := range c.rows {
		e.kill(i)
	}
	for _, lower := range c.rows {
		m := e.rows[lower].coefficient(chosen)
		if m < 0 {
			continue
		}
		for _, upper := range c.rows {
			// With an equation to substitute, every other pairing is redundant.
			if hasEquation && !slices.Contains(equation[:], lower) && !slices.Contains(equation[:], upper) {
				continue
			}
			if n := e.rows[upper].coefficient(chosen); n < 0 {
				e.insertSum(e.rows[lower], -n, e.rows[upper], m)
			}
			if e.infeasible {
				return true
			}
			if e.live > maxLiveRows || len(e.rows) > maxRows {
				return false
			}
		}
	}
	return true
}

// takeEquation returns two opposite rows that fix a column with coefficient one.
func (e *eliminator) takeEquation() (column int32, rows [2]int32, ok bool) {
	for len(e.equations) > 0 {
		last := len(e.equations) - 1
		rows, e.equations = e.equations[last], e.equations[:last]
		if e.rows[rows[0]].dead || e.rows[rows[1]].dead {
			continue
		}
		for _, p := range slices.Backward(e.rows[rows[0]].parts) {
			if abs(p.c) == 1 {
				return int32(p.v), rows, true
			}
		}
	}
	return 0, rows, false
}

// cheapestColumn prefers a column whose elimination is exact over the integers,
// which it is when all its lower or all its upper bounds have coefficient one.
func (e *eliminator) cheapestColumn() int32 {
	best, bestCost := 0, int32(math.MaxInt32)
	for i := range e.columns {
		c := &e.columns[i]
		lower, upper := c.bounds[0], c.bounds[1]
		if lower+upper == 0 {
			continue
		}
		if lower == 0 || upper == 0 {
			return int32(i)
		}
		cost := lower*upper - lower - upper
		if c.steep[0] > 0 && c.steep[1] > 0 {
			cost += 64
		}
		if cost < bestCost {
			best, bestCost = i, cost
		}
	}
	return int32(best)
}

// insertSum adds m*a + n*b. A row that overflows is dropped, which can only
// lose a conflict: substituteBack still meets its parents.
func (e *eliminator) insertSum(a row, m int64, b row, n int64) {
	divisor := gcd(m, n)
	m, n = m/divisor, n/divisor
	ok := true
	mix := func(x, y int64) int64 {
		mx, fitsX := mul(m, x)
		ny, fitsY := mul(n, y)
		result, fits := add(mx, ny)
		ok = ok && fitsX && fitsY && fits
		return result
	}
	start := len(e.arena)
	for x, y := a.parts, b.parts; len(x)+len(y) > 0; {
		var p part
		switch {
		case len(y) == 0 || len(x) > 0 && x[0].v < y[0].v:
			p, x = part{x[0].v, mix(x[0].c, 0)}, x[1:]
		case len(x) == 0 || y[0].v < x[0].v:
			p, y = part{y[0].v, mix(0, y[0].c)}, y[1:]
		default:
			p, x, y = part{x[0].v, mix(x[0].c, y[0].c)}, x[1:], y[1:]
		}
		if p.c != 0 {
			e.arena = append(e.arena, p)
		}
	}
	if k := mix(a.k, b.k); ok {
		e.insert(row{parts: e.arena[start:], k: k, why: a.why | b.why})
	}
}

func (e *eliminator) substituteBack() (linearOutcome, Var, int64) {
	for _, chosen := range slices.Backward(e.order) {
		c, span := &e.columns[chosen], anything
		for _, i := range c.rows {
			rest := e.rows[i].k
			for _, p := range e.rows[i].parts {
				// The column's own value is still zero.
				term, fitsTerm := mul(p.c, e.columns[p.v].value)
				sum, fits := add(rest, term)
				if !fitsTerm || !fits {
					return tooHard, 0, 0
				}
				rest = sum
			}
			if own := e.rows[i].coefficient(chosen); own > 0 {
				span.lo = max(span.lo, -floorDiv(rest, own))
			} else {
				span.hi = min(span.hi, floorDiv(rest, -own))
			}
		}
		if span.lo > span.hi {
			return gap, c.v, span.hi
		}
		c.value = span.nearestZero()
	}
	return solved, 0, 0
}
