package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Check returns an error for each invariant of the IR that k breaks.
func Check(k *Kernel) error {
	c := &checker{kernel: k, labels: map[Label]bool{}, counters: map[*Var]bool{}}
	for id, v := range k.Vars {
		c.require(v.ID == id && v.T != 0, "variable %s has the wrong ID or no type", v)
	}
	for _, p := range k.Params {
		c.require((p.Var == nil) != (p.Array == nil), "parameter %s must be one of scalar and array", p.Name)
		if p.Var != nil {
			c.expr(p.Var, 0)
		} else if p.Array != nil {
			c.array(p.Array, -1)
		}
	}
	for id, a := range k.Arrays {
		c.require(a.ID == id && a.ItemSize > 0, "array %s has the wrong ID or no item size", a.Name)
		sized := a.Space != Global && a.Space != DynamicShared
		c.require(sized && len(a.Shape) == a.Rank || !sized && a.Shape == nil, "array %s has the wrong shape", a.Name)
		for _, extent := range a.Shape {
			c.expr(extent, I64)
		}
	}
	for _, promise := range k.Promises {
		c.expr(promise, Bool)
	}
	Walk(k.Body, func(s Stmt) {
		if loop, ok := s.(*For); ok {
			c.counters[loop.Var] = false
		}
	})
	c.body(k.Body)
	return errors.Join(c.errs...)
}

type checker struct {
	kernel    *Kernel
	labels    map[Label]bool // all seen so far: whether each is a loop's
	enclosing []Label
	counters  map[*Var]bool // of every For: whether it encloses the current statement
	errs      []error
}

func (c *checker) require(ok bool, format string, args ...any) {
	if !ok {
		c.errs = append(c.errs, fmt.Errorf("kernel %s: %s", c.kernel.Name, fmt.Sprintf(format, args...)))
	}
}

func (c *checker) body(body []Stmt) {
	for _, s := range body {
		c.stmt(s)
	}
}

func (c *checker) labelled(label Label, isLoop bool, body []Stmt) {
	_, taken := c.labels[label]
	c.require(!taken, "label %d is used twice", label)
	c.labels[label] = isLoop
	c.enclosing = append(c.enclosing, label)
	c.body(body)
	c.enclosing = c.enclosing[:len(c.enclosing)-1]
}

// dst checks a variable that is set to a t.
func (c *checker) dst(v *Var, t Type) {
	_, isCounter := c.counters[v]
	c.require(v != nil && !isCounter, "a destination is missing, or is a loop's counter")
	if v != nil && !isCounter {
		c.expr(v, t)
	}
}

func (c *checker) stmt(s Stmt) {
	switch s := s.(type) {
	case *Assign:
		c.dst(s.Dst, c.expr(s.Value, 0))
	case *Load:
		c.dst(s.Dst, c.access(s.Access))
	case *Store:
		c.expr(s.Value, c.access(s.Access))
	case *Atomic:
		t := c.expr(s.Value, c.access(s.Access))
		if s.Op == AtomicCAS {
			c.expr(s.Expected, t)
		}
		if s.Dst != nil {
			c.dst(s.Dst, t)
		}
	case *If:
		c.expr(s.Cond, Bool)
		c.body(s.Then)
		c.body(s.Else)
	case *For:
		for _, bound := range []Expr{s.Start, s.Stop, s.Step} {
			c.expr(bound, I64)
		}
		c.counters[s.Var] = true
		c.expr(s.Var, I64)
		c.labelled(s.Label, true, s.Body)
		c.counters[s.Var] = false
	case *Loop:
		c.labelled(s.Label, true, s.Body)
	case *Block:
		c.labelled(s.Label, false, s.Body)
	case *Break:
		c.require(slices.Contains(c.enclosing, s.Label), "a break is outside label %d", s.Label)
	case *Continue:
		c.require(slices.Contains(c.enclosing, s.Label) && c.labels[s.Label], "a continue is outside loop %d", s.Label)
	case *Barrier:
		if s.Scope == WarpScope {
			c.expr(s.Mask, U32)
		}
		if s.Reduce != 0 {
			c.expr(s.Predicate, Bool)
			c.dst(s.Dst, I32)
		}
	case *Warp:
		c.warp(s)
	case *Unsupported:
		c.require(s.Reason != "" && s.Span.IsValid(), "an unsupported statement has no reason or place")
	}
}

func (c *checker) warp(s *Warp) {
	result := U32
	switch s.Op {
	case ShuffleIndex, ShuffleUp, ShuffleDown, ShuffleXor:
		result = c.expr(s.Value, 0)
		c.expr(s.Lane, I32)
	case VoteAll, VoteAny, VoteEqual:
		result = c.expr(s.Value, Bool)
	case Ballot:
		c.expr(s.Value, Bool)
	case MatchAny, MatchAll:
		c.expr(s.Value, 0)
	}
	if s.Op != ActiveMask {
		c.expr(s.Mask, U32)
	}
	c.dst(s.Dst, result)
}

// access returns the element's type.
func (c *checker) access(a *Access) Type {
	c.require(a.Span.IsValid() && a.Elem != 0, "access %s has no place or no type", a.Name)
	c.require(a.Array == nil || a.Array.Space == a.Space, "access %s is in the wrong space", a.Name)
	c.expr(a.Base, I64)
	for _, axis := range a.Axes {
		c.expr(axis.Index, I64)
		c.expr(axis.Stride, I64)
		for _, optional := range []Expr{axis.Extent, axis.Origin, axis.Step} {
			if optional != nil {
				c.expr(optional, I64)
			}
		}
		if a.Array != nil {
			c.array(a.Array, axis.Root)
		}
	}
	return a.Elem
}

// array checks a use of an array and, unless it is -1, of one of its axes.
func (c *checker) array(a *Array, axis int) {
	c.require(a.ID < len(c.kernel.Arrays) && c.kernel.Arrays[a.ID] == a, "array %s is not listed", a.Name)
	c.require(axis < a.Rank, "array %s has no axis %d", a.Name, axis)
}

// expr checks e, and that its type is want unless that is 0. It returns the type.
func (c *checker) expr(e Expr, want Type) Type {
	if e == nil {
		c.require(false, "an expression is missing")
		return want
	}
	t := e.Type()
	c.require(t != 0 && (want == 0 || t == want), "%s is %s, not %s", e, t, want)
	switch e := e.(type) {
	case *Var:
		inLoop, isCounter := c.counters[e]
		c.require(e.ID < len(c.kernel.Vars) && c.kernel.Vars[e.ID] == e, "variable %s is not listed", e)
		c.require(inLoop || !isCounter, "counter %s is read outside its loop", e)
	case *Symbol:
		c.require(false, "symbol %s is in a kernel", e)
	case Extent:
		c.array(e.Array, e.Axis)
	case Stride:
		c.array(e.Array, e.Axis)
	case Base:
		c.array(e.Array, -1)
	case *Unary:
		c.require(e.Op >= Neg && appliesTo(e.Op, c.expr(e.X, 0)), "%s has a bad operator", e)
	case *Binary:
		c.require(e.Op < Neg && appliesTo(e.Op, c.expr(e.Y, c.expr(e.X, 0))), "%s has a bad operator", e)
	case *Convert:
		c.expr(e.X, 0)
	case *Select:
		c.expr(e.Cond, Bool)
		c.expr(e.Else, c.expr(e.Then, 0))
	case *Math:
		c.require(len(e.Args) > 0 && MathArity[e.Func] == len(e.Args), "%s has the wrong arguments", e)
		for _, arg := range e.Args {
			c.expr(arg, 0)
		}
	case *Opaque:
		c.require(e.Reason != "", "an opaque value has no reason")
	}
	return t
}

func appliesTo(op Op, t Type) bool {
	switch op {
	case Div:
		return t.IsFloat()
	case And, Or, Xor, Not:
		return !t.IsFloat()
	case Shl, Shr:
		return t.IsInteger()
	}
	return t != Bool || op.IsComparison()
}
