package prove

import (
	"slices"

	"kcheck/analyzer/internal/solver"
)

// A candidate is a guess at a loop invariant on one variable.
type candidate struct {
	loop     *loopRecord
	variable *loopVariable
	// now is the guess at the head of an iteration, and next the same guess on
	// going round again.
	now, next *solver.Formula
}

const (
	maxGuardCandidates = 4
	invariantBudget    = 100_000 // solver steps
)

// inferInvariants finds what holds of loop variables in every iteration, by
// Houdini's method: assume all the guesses, and drop those that an iteration
// does not preserve until none fails. Every guess is true of the variable's
// initial value by construction, so preservation is all there is to check.
func (t *trace) inferInvariants() {
	var candidates []candidate
	needed := t.loopVariablesInIndices()
	for _, loop := range t.loops {
		for _, x := range loop.variables {
			if needed[x.owner] {
				candidates = append(candidates, t.guess(loop, x)...)
			}
		}
	}
	limit := t.Steps() + invariantBudget
	for {
		t.assume(candidates)
		before := len(candidates)
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
			return t.Steps() > limit || !t.Refutes(solver.Not(c.next), t.given(c.loop.back)...)
		})
		if len(candidates) == before {
			return
		}
	}
}

// loopVariablesInIndices returns the loops' variables that have a part in some
// index, in a test on one, or in how another such variable changes.
func (t *trace) loopVariablesInIndices() map[solver.Var]bool {
	needed := map[solver.Var]bool{}
	if !slices.ContainsFunc(t.loops, func(l *loopRecord) bool { return len(l.variables) > 0 }) {
		return needed
	}
	var indices []solver.Term
	for _, v := range t.visits {
		indices = append(append(indices, v.index...), v.extent...)
	}
	indexed := t.varsOf(varying, indices...)
	for _, test := range t.tests() {
		if overlap(t.varsOf(varying, test), indexed) {
			indices = append(indices, test)
		}
	}
	for len(indices) > 0 {
		vars := t.varsOf(perIteration, indices...)
		indices = nil
		for _, v := range vars {
			if loop := t.counters[v]; loop != nil && !needed[v] {
				needed[v] = true
				for _, x := range loop.variables {
					if x.owner == v {
						indices = append(indices, x.initial, x.next)
					}
				}
			}
		}
	}
	return needed
}

// assume makes the candidates, and nothing else, part of their variables' definitions.
func (t *trace) assume(candidates []candidate) {
	definitions := map[solver.Var][]*solver.Formula{}
	for _, c := range candidates {
		definitions[c.variable.owner] = append(definitions[c.variable.owner], c.now)
	}
	for _, loop := range t.loops {
		for _, x := range loop.variables {
			atStart := solver.True
			if x.owner != loop.counter {
				atStart = t.Eq(x.head, x.initial)
				if loop.repeats {
					atStart = solver.Or(t.Lt(solver.Term{}, loop.counter.Term()), atStart)
				}
			}
			t.Define(x.owner, solver.And(append(definitions[x.owner], atStart)...))
		}
	}
}

func (t *trace) guess(loop *loopRecord, x *loopVariable) []candidate {
	if !loop.repeats {
		return nil
	}
	var candidates []candidate
	// A property is of the variable and the number of iterations so far.
	type property func(value, count solver.Term) *solver.Formula
	count := loop.counter.Term()
	add := func(p property) {
		holds := p
		if p(x.initial, solver.Term{}) != solver.True {
			holds = func(value, count solver.Term) *solver.Formula {
				return solver.Or(p(value, count), t.Eq(value, x.initial))
			}
		}
		if now := holds(x.head, count); now != solver.True {
			candidates = append(candidates, candidate{loop, x, now, holds(x.next, t.Plus(count, 1))})
		}
	}
	atLeast := func(limit solver.Term) {
		add(func(value, _ solver.Term) *solver.Formula { return t.Ge(value, limit) })
	}
	atMost := func(limit solver.Term) {
		add(func(value, _ solver.Term) *solver.Formula { return t.Le(value, limit) })
	}

	if x.owner != loop.counter {
		atLeast(x.initial)
		atMost(x.initial)
		if _, isConstant := x.initial.Constant(); !isConstant || !x.initial.Equal(solver.Term{}) {
			atLeast(solver.Term{})
		}
		atLeast(one)
		add(func(value, count solver.Term) *solver.Formula { return t.Le(value, t.Add(x.initial, count)) })
		if loop.first != nil {
			atLeast(*loop.first)
			atMost(t.Plus(*loop.stop, -1))
		}
	} else if loop.first != nil {
		return nil // a for loop's range already bounds its steady variables
	}

	// A test that let the last iteration run still bounds x, give or take a step.
	step := t.Sub(x.next, x.head)
	if !t.predates(step, loop) {
		step = solver.Term{}
	}
	guards := 0
	for _, l := range solver.And(loop.back.since(loop.entry)...).Literals(nil) {
		if above := t.Add(l.Term, x.head); l.Certain && t.predates(above, loop) {
			atMost(t.Add(above, t.Max(step, one, nil)))
		} else if below := t.Sub(x.head, l.Term); l.Certain && t.predates(below, loop) {
			atLeast(t.Add(below, t.Min(step, solver.Const(-1), nil)))
		} else {
			continue
		}
		if guards++; guards == maxGuardCandidates {
			break
		}
	}
	return candidates
}

// predates reports whether term is the same in every iteration of loop.
func (t *trace) predates(term solver.Term, loop *loopRecord) bool {
	vars := t.Vars(term)
	return len(vars) == 0 || vars[len(vars)-1] < loop.counter
}
