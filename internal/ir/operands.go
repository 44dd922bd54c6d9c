package ir

import "slices"

// Operands returns the expressions that s itself evaluates.
func Operands(s Stmt) []Expr {
	var all []Expr
	switch s := s.(type) {
	case *Assign:
		all = []Expr{s.Value}
	case *Store:
		all = []Expr{s.Value}
	case *Atomic:
		all = []Expr{s.Value, s.Expected}
	case *If:
		all = []Expr{s.Cond}
	case *For:
		all = []Expr{s.Start, s.Stop, s.Step}
	case *Barrier:
		all = []Expr{s.Mask, s.Predicate}
	case *Warp:
		all = []Expr{s.Mask, s.Value, s.Lane}
	}
	if access := Accessed(s); access != nil {
		all = append(all, access.Base)
		for _, a := range access.Axes {
			all = append(all, a.Index, a.Extent, a.Origin, a.Step, a.Stride)
		}
	}
	return slices.DeleteFunc(all, func(e Expr) bool { return e == nil })
}
