package solver

import "slices"

// A Status is the answer to a query.
type Status uint8

// The answers. Unknown says nothing either way.
const (
	Unknown Status = iota
	Sat
	Unsat
)

// Budgets for one query, in rows of elimination.
const (
	refuteBudget = 6_000
	solveBudget  = 15_000
)

// Refutes reports whether goal is impossible given the context. False means
// only that no proof was found. It looks at just the part of the context that
// shares variables with goal, so it is cheaper than [Solver.Solve].
func (s *Solver) Refutes(goal *Formula, context ...*Formula) bool {
	if goal == False || slices.Contains(context, False) {
		return true
	}
	for _, group := range s.partition(goal, context) {
		if !group.hasGoal && goal != True {
			continue
		}
		if q := s.newSearch(group, refuteBudget); q.run() == Unsat {
			return true
		}
	}
	return false
}

// Solve looks for values that satisfy all of fs, favouring those near zero.
func (s *Solver) Solve(fs ...*Formula) (*Model, Status) {
	if slices.Contains(fs, False) {
		return nil, Unsat
	}
	model, status := &Model{s, &assignment{}}, Sat
	for _, group := range s.partition(True, fs) {
		q := s.newSearch(group, solveBudget)
		q.wantModel = true
		switch q.run() {
		case Unsat:
			return nil, Unsat
		case Unknown:
			status = Unknown
		case Sat:
			for _, v := range group.vars {
				value, _ := q.model.valueOf(v)
				model.values.set(v, value)
			}
		}
	}
	if status != Sat {
		return nil, status
	}
	return model, Sat
}

// A group is a part of a query that shares no variable with the rest.
type group struct {
	formulas []*Formula // most relevant first, with the axioms of their nodes
	vars     []Var
	hasGoal  bool
}

// partition splits a query into groups. Later facts of the context count as
// more relevant, as they do on a path through a program.
func (s *Solver) partition(goal *Formula, context []*Formula) []*group {
	var (
		formulas []*Formula
		parent   []int32 // union-find over formulas
		vars     []Var
	)
	root := func(i int32) int32 {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	s.epoch++
	var include func(f *Formula, owner int32)
	var current int32
	var visit func(Var)
	visit = func(v Var) {
		n := &s.nodes[v]
		if n.seen == s.epoch {
			a, b := root(n.group), root(current)
			parent[max(a, b)] = min(a, b)
			return
		}
		n.seen, n.group = s.epoch, current
		if n.kind == variable {
			vars = append(vars, v)
		}
		if n.axiom != nil {
			include(n.axiom, current)
		}
		n.operands(visit)
	}
	include = func(f *Formula, owner int32) {
		outer := current
		current = int32(len(formulas))
		formulas, parent = append(formulas, f), append(parent, min(owner, current))
		f.each(visit)
		current = outer
	}
	const none = 1<<31 - 1
	include(goal, none)
	for _, f := range slices.Backward(context) {
		for _, conjunct := range f.Conjuncts() {
			include(conjunct, none)
		}
	}
	s.steps += int64(len(formulas))

	var groups []*group
	byRoot := make([]*group, len(formulas))
	for i, f := range formulas {
		r := root(int32(i))
		if byRoot[r] == nil {
			byRoot[r] = &group{hasGoal: r == 0}
			groups = append(groups, byRoot[r])
		}
		byRoot[r].formulas = append(byRoot[r].formulas, f)
	}
	for _, v := range vars {
		g := byRoot[root(s.nodes[v].group)]
		g.vars = append(g.vars, v)
	}
	return groups
}
