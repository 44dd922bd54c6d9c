package solver

// A Model gives each variable a value. One that the query left free takes the
// value nearest zero in its range.
type Model struct {
	s      *Solver
	values *assignment
}

// An assignment is a table of values that is emptied in constant time.
type assignment struct {
	entries    []entry
	generation uint32
}

type entry struct {
	value int64
	stamp uint32 // the generation in which it was set, plus one
}

func (a *assignment) reset() { a.generation++ }

func (a *assignment) get(v Var) (int64, bool) {
	if int(v) >= len(a.entries) {
		return 0, false
	}
	return a.entries[v].value, a.entries[v].stamp == a.generation+1
}

func (a *assignment) set(v Var, value int64) {
	if missing := int(v) + 1 - len(a.entries); missing > 0 {
		a.entries = append(a.entries, make([]entry, missing)...)
	}
	a.entries[v] = entry{value, a.generation + 1}
}

// Value returns the value of t, or false if it does not fit in 64 bits.
func (m *Model) Value(t Term) (int64, bool) {
	sum := t.k
	for _, p := range t.parts {
		value, known := m.valueOf(p.v)
		scaled, fitsScaled := mul(p.c, value)
		next, fits := add(sum, scaled)
		if !known || !fitsScaled || !fits {
			return 0, false
		}
		sum = next
	}
	return sum, true
}

// Satisfies reports whether f is known to be true in the model.
func (m *Model) Satisfies(f *Formula) bool {
	if f.op == literal {
		value, ok := m.Value(f.term)
		return ok && value >= 0
	}
	for _, arg := range f.args {
		if m.Satisfies(arg) == (f.op == disjunction) {
			return f.op == disjunction
		}
	}
	return f.op == conjunction
}

func (m *Model) valueOf(v Var) (int64, bool) {
	if value, ok := m.values.get(v); ok {
		return value, true
	}
	value, ok := m.compute(v)
	if ok {
		m.values.set(v, value)
	}
	return value, ok
}

// compute returns the value that v's operands give it.
func (m *Model) compute(v Var) (int64, bool) {
	n := &m.s.nodes[v]
	switch n.kind {
	case variable:
		return n.span.nearestZero(), true
	case overflowed:
		return 0, false
	case product:
		result := int64(1)
		for _, f := range n.factors {
			value, known := m.valueOf(f)
			next, fits := mul(result, value)
			if !known || !fits {
				return 0, false
			}
			result = next
		}
		return result, true
	case choice:
		if m.Satisfies(n.cond) {
			return m.Value(n.x)
		}
		value, ok := m.Value(n.y)
		return value, ok && m.Satisfies(Not(n.cond))
	}
	x, okX := m.Value(n.x)
	y, okY := m.Value(n.y)
	result := binaryOperations[n.kind](x, y)
	return result, okX && okY && isFinite(result)
}

var binaryOperations = [...]func(x, y int64) int64{
	quotient:   floorDiv,
	remainder:  floorMod,
	minimum:    func(x, y int64) int64 { return min(x, y) },
	maximum:    func(x, y int64) int64 { return max(x, y) },
	bitAnd:     func(x, y int64) int64 { return x & y },
	bitOr:      func(x, y int64) int64 { return x | y },
	bitXor:     func(x, y int64) int64 { return x ^ y },
	powerOfTwo: func(x, _ int64) int64 { return twoToThe(x) },
}
