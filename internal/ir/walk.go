package ir

// WalkExpr calls visit on e and on every expression inside it.
func WalkExpr(e Expr, visit func(Expr)) {
	if e == nil {
		return
	}
	visit(e)
	switch e := e.(type) {
	case *Unary:
		WalkExpr(e.X, visit)
	case *Binary:
		WalkExpr(e.X, visit)
		WalkExpr(e.Y, visit)
	case *Convert:
		WalkExpr(e.X, visit)
	case *Select:
		WalkExpr(e.Cond, visit)
		WalkExpr(e.Then, visit)
		WalkExpr(e.Else, visit)
	case *Math:
		for _, arg := range e.Args {
			WalkExpr(arg, visit)
		}
	}
}

// Walk calls visit on every statement in body, in source order.
func Walk(body []Stmt, visit func(Stmt)) {
	for _, s := range body {
		visit(s)
		switch s := s.(type) {
		case *If:
			Walk(s.Then, visit)
			Walk(s.Else, visit)
		case *For:
			Walk(s.Body, visit)
		case *Loop:
			Walk(s.Body, visit)
		case *Block:
			Walk(s.Body, visit)
		}
	}
}

// Assigned returns the variable that s itself sets, or nil.
func Assigned(s Stmt) *Var {
	switch s := s.(type) {
	case *Assign:
		return s.Dst
	case *Load:
		return s.Dst
	case *Atomic:
		return s.Dst
	case *For:
		return s.Var
	case *Barrier:
		return s.Dst
	case *Warp:
		return s.Dst
	}
	return nil
}

// Accessed returns the element that s itself touches, or nil.
func Accessed(s Stmt) *Access {
	switch s := s.(type) {
	case *Load:
		return s.Access
	case *Store:
		return s.Access
	case *Atomic:
		return s.Access
	}
	return nil
}
