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

// A row says that the sum of coefs[i] times column i, plus k, is at least 0.
type row struct {
	coefs []int64
	k     int64
	why   reasons
	hash  uint64 // linear in coefs, so that the opposite row has the negated hash
}

// A stage keeps the rows that bounded a column when it was eliminated.
type stage struct {
	column int
	rows   []row
}

// An eliminator solves linear facts over the integers by Fourier-Motzkin
// elimination, rounding each derived row. Its buffers outlive each problem.
type eliminator struct {
	columns []Var
	values  []int64 // by column, once solved
	rows    []row
	index   map[uint64]int // of rows, by hash
	stages  []stage
	arena   []int64
	work    int64

	conflict   reasons
	infeasible bool
}

type linearOutcome uint8

const (
	solved     linearOutcome = iota // values satisfy the facts
	infeasible                      // for the reasons in conflict
	gap                             // one column has no integer between its bounds
	tooHard
)

const (
	maxRows = 300
	// Bounds beyond this rarely decide a query, and often overflow one.
	wideBound = 1<<31 - 2
)

// solve returns, for a gap, the column and the integer just below the gap.
func (e *eliminator) solve(s *Solver, facts []fact) (linearOutcome, Var, int64) {
	e.load(s, facts)
	for !e.infeasible && len(e.rows) > 0 {
		if !e.eliminateOne() {
			return tooHard, 0, 0
		}
	}
	if e.infeasible {
		return infeasible, 0, 0
	}
	return e.substituteBack()
}

// load makes the rows. It leaves each column's number in its node's group.
func (e *eliminator) load(s *Solver, facts []fact) {
	s.epoch++
	e.columns = e.columns[:0]
	for _, f := range facts {
		for _, p := range f.term.parts {
			if n := &s.nodes[p.v]; n.seen != s.epoch {
				n.seen, n.group = s.epoch, int32(len(e.columns))
				e.columns = append(e.columns, p.v)
			}
		}
	}
	if e.index == nil {
		e.index = map[uint64]int{}
	}
	clear(e.index)
	e.rows, e.stages, e.arena, e.infeasible = e.rows[:0], e.stages[:0], e.arena[:0], false

	for column, v := range e.columns {
		span := s.nodes[v].span
		if span.lo > -wideBound {
			e.insertBound(column, 1, -span.lo)
		}
		if span.hi < wideBound {
			e.insertBound(column, -1, span.hi)
		}
	}
	for _, f := range facts {
		r := row{coefs: e.newCoefs(), k: f.term.k, why: f.why}
		for _, p := range f.term.parts {
			r.coefs[s.nodes[p.v].group] = p.c
		}
		e.insert(r)
	}
}

func (e *eliminator) newCoefs() []int64 {
	n := len(e.columns)
	if len(e.arena)+n > cap(e.arena) {
		e.arena = make([]int64, 0, 2*cap(e.arena)+16*n)
	}
	e.arena = e.arena[:len(e.arena)+n]
	coefs := e.arena[len(e.arena)-n:]
	clear(coefs)
	return coefs
}

func (e *eliminator) insertBound(column int, sign, k int64) {
	r := row{coefs: e.newCoefs(), k: k}
	r.coefs[column] = sign
	e.insert(r)
}

// insert rounds r and adds it, unless a parallel row is as tight.
func (e *eliminator) insert(r row) {
	e.work++
	var divisor int64
	for _, c := range r.coefs {
		if c != 0 && divisor != 1 {
			divisor = gcd(divisor, c)
		}
	}
	if divisor == 0 {
		if r.k < 0 && !e.infeasible {
			e.infeasible, e.conflict = true, r.why
		}
		return
	}
	r.hash = 0
	if divisor > 1 {
		r.k = floorDiv(r.k, divisor)
		for i := range r.coefs {
			r.coefs[i] /= divisor
		}
	}
	for _, c := range r.coefs {
		r.hash = r.hash*0x9e3779b97f4a7c15 + uint64(c)
	}
	if i, ok := e.index[r.hash]; ok && slices.Equal(e.rows[i].coefs, r.coefs) {
		if r.k < e.rows[i].k {
			e.rows[i] = r
		}
		return
	}
	e.keep(r)
}

func (e *eliminator) keep(r row) {
	e.index[r.hash] = len(e.rows)
	e.rows = append(e.rows, r)
}

// eliminateOne projects a column away. It fails if the rows grow too many.
func (e *eliminator) eliminateOne() bool {
	column, equation := e.findEquation()
	if column < 0 {
		column = e.cheapestColumn()
	}
	var bounding []row
	old := e.rows
	e.rows = e.rows[:0]
	clear(e.index)
	for _, r := range old {
		if r.coefs[column] == 0 {
			e.keep(r)
		} else {
			bounding = append(bounding, r)
		}
	}
	e.stages = append(e.stages, stage{column, bounding})

	for _, lower := range bounding {
		for _, upper := range bounding {
			if lower.coefs[column] < 0 || upper.coefs[column] > 0 {
				continue
			}
			// With an equation to substitute, every other pairing is redundant.
			if equation != nil && lower.hash != equation[0] && upper.hash != equation[1] {
				continue
			}
			e.insertSum(lower, -upper.coefs[column], upper, lower.coefs[column])
			if e.infeasible {
				return true
			}
		}
		if len(e.rows) > maxRows {
			return false
		}
	}
	return true
}

// findEquation looks for two opposite rows that fix a column with coefficient
// one. It returns that column, or -1, and the hashes of its lower and upper row.
func (e *eliminator) findEquation() (int, []uint64) {
	for _, r := range e.rows {
		i, ok := e.index[-r.hash]
		if !ok || e.rows[i].k > -r.k {
			continue
		}
		if column := slices.Index(r.coefs, 1); column >= 0 {
			return column, []uint64{r.hash, -r.hash}
		}
	}
	return -1, nil
}

// cheapestColumn prefers a column whose elimination is exact over the integers,
// which it is when all its lower or all its upper bounds have coefficient one.
func (e *eliminator) cheapestColumn() int {
	best, bestCost := 0, math.MaxInt
	for column := range e.columns {
		var lower, upper int
		var steepestLower, steepestUpper int64
		for i := range e.rows {
			if c := e.rows[i].coefs[column]; c > 0 {
				lower, steepestLower = lower+1, max(steepestLower, c)
			} else if c < 0 {
				upper, steepestUpper = upper+1, max(steepestUpper, -c)
			}
		}
		cost := lower*upper - lower - upper
		if steepestLower > 1 && steepestUpper > 1 {
			cost += 64
		}
		if lower+upper > 0 && cost < bestCost {
			best, bestCost = column, cost
		}
	}
	return best
}

// insertSum adds m*a + n*b. A row that overflows is dropped, which can only
// lose a conflict: substituteBack still meets its parents.
func (e *eliminator) insertSum(a row, m int64, b row, n int64) {
	divisor := gcd(m, n)
	m, n = m/divisor, n/divisor
	sum := row{coefs: e.newCoefs(), why: a.why | b.why}
	ok := true
	mix := func(x, y int64) int64 {
		mx, fitsX := mul(m, x)
		ny, fitsY := mul(n, y)
		result, fits := add(mx, ny)
		ok = ok && fitsX && fitsY && fits
		return result
	}
	for i, x := range a.coefs {
		if y := b.coefs[i]; x != 0 || y != 0 {
			sum.coefs[i] = mix(x, y)
		}
	}
	sum.k = mix(a.k, b.k)
	if ok {
		e.insert(sum)
	}
}

func (e *eliminator) substituteBack() (linearOutcome, Var, int64) {
	e.values = append(e.values[:0], make([]int64, len(e.columns))...)
	for _, st := range slices.Backward(e.stages) {
		span := anything
		for _, r := range st.rows {
			rest := r.k
			for i, c := range r.coefs {
				// The column's own value is still zero.
				term, fitsTerm := mul(c, e.values[i])
				sum, fits := add(rest, term)
				if !fitsTerm || !fits {
					return tooHard, 0, 0
				}
				rest = sum
			}
			if c := r.coefs[st.column]; c > 0 {
				span.lo = max(span.lo, -floorDiv(rest, c))
			} else {
				span.hi = min(span.hi, floorDiv(rest, -c))
			}
		}
		if span.lo > span.hi {
			return gap, e.columns[st.column], span.hi
		}
		e.values[st.column] = span.nearestZero()
	}
	return solved, 0, 0
}
