package rules

import (
	"slices"
	"strconv"

	"golang.org/x/tools/go/analysis"

	"kcheck/internal/model"
	"kcheck/pyparse"
)

// otherStrictness maps each ordering to the one that differs only on equality.
func otherStrictness(op pyparse.Operator) (pyparse.Operator, bool) {
	switch op {
	case pyparse.Lt, pyparse.Gt:
		return op + 1, true
	case pyparse.LtE, pyparse.GtE:
		return op - 1, true
	}
	return op, false
}

func operands(c *pyparse.Compare) []pyparse.Expr {
	return append([]pyparse.Expr{c.Left}, c.Comparators...)
}

// guardNode returns the part of the guard that concerns the index.
func (f *function) guardNode(o *model.Overrun) pyparse.Expr {
	if e, ok := innermost[pyparse.Expr](f, o.Guard.Comparison); ok {
		return e
	}
	e, _ := innermost[pyparse.Expr](f, o.Guard.Test)
	return e
}

// wholeGuard returns the expression of which guardNode is one operand: the
// test, or the value of a variable that the test reads.
func (f *function) wholeGuard(o *model.Overrun) pyparse.Expr {
	part := f.guardNode(o)
	for _, node := range f.path(spanOf(part)) {
		if join, ok := node.(*pyparse.BoolOp); ok {
			return join
		}
	}
	return part
}

// tighten mends a guard that is off by one.
func (f *function) tighten(o *model.Overrun) []analysis.SuggestedFix {
	var limit pyparse.Expr
	switch guard := f.guardNode(o).(type) {
	case *pyparse.Compare:
		return f.tightenTest(o, guard)
	case *pyparse.BinOp:
		limit = guard.Right
	case *pyparse.Call:
		// With range(1, n + 1) it is the index that is off, and the loop that is right.
		if calleeName(guard) != "range" || len(guard.Args) == 0 || len(guard.Args) > 1 && f.text(guard.Args[0]) == "1" {
			return nil
		}
		limit = guard.Args[min(1, len(guard.Args)-1)]
	}
	if !addsOne(limit) || o.Breaches[0].Index < 0 {
		return nil
	}
	return f.suggest([]analysis.TextEdit{f.lessOne(limit)}, f.guardNode(o))
}

// A link is one comparison of a chain, seen from the index.
type link struct {
	index, limit pyparse.Expr
	op           pyparse.Operator
	indexFirst   bool
}

// linksOf returns the comparisons in root that could stop some breach on the side where it leaves.
func (f *function) linksOf(o *model.Overrun, root pyparse.Node) []link {
	var links []link
	low := o.Breaches[0].Index < 0
	isIndex := func(e pyparse.Expr) bool {
		return slices.ContainsFunc(o.Breaches, func(b model.Breach) bool {
			index, ok := innermost[pyparse.Expr](f, axisOf(b).Span)
			return ok && b.Index < 0 == low && overlap(namesIn(index, pyparse.Load), namesIn(e, pyparse.Load))
		})
	}
	for _, compare := range nodesIn[*pyparse.Compare](root) {
		sides := operands(compare)
		for i, op := range compare.Ops {
			l := link{sides[i], sides[i+1], op, true}
			if !isIndex(l.index) || len(compare.Ops) == 2 && i == 0 {
				l = link{sides[i+1], sides[i], op, false}
			}
			_, isOrdering := otherStrictness(op)
			isUpper := (op == pyparse.Lt || op == pyparse.LtE) == l.indexFirst
			if isOrdering && isIndex(l.index) && (len(compare.Ops) == 1 || isUpper != low) {
				links = append(links, l)
			}
		}
	}
	return links
}

// tightenTest mends the comparison at fault or, failing that, it and its like on the other axes.
func (f *function) tightenTest(o *model.Overrun, compare *pyparse.Compare) []analysis.SuggestedFix {
	own := f.linksOf(o, compare)
	if len(own) == 0 {
		return nil
	}
	alone := f.suggest(f.tightenLinks(o, own[:1]), compare)
	test := f.wholeGuard(o)
	alike := slices.DeleteFunc(f.linksOf(o, test), func(l link) bool { return l.op != own[0].op || l.indexFirst != own[0].indexFirst })
	if len(alike) < 2 {
		return alone
	}
	return append(alone, f.suggest(f.tightenLinks(o, alike), test)...)
}

func (f *function) tightenLinks(o *model.Overrun, links []link) []analysis.TextEdit {
	high := o.Breaches[0].Index >= 0
	// An iteration that only reads too far may be wanted, with another value in place of that read.
	writes := slices.ContainsFunc(o.Breaches, func(b model.Breach) bool { return b.Kind != model.Read })
	var edits []analysis.TextEdit
	for _, l := range links {
		left, right := l.index, l.limit
		if !l.indexFirst {
			left, right = right, left
		}
		// Whichever branch is taken, equality goes with the safe side or the faulty one.
		indexIsLess := (l.op == pyparse.Lt || l.op == pyparse.LtE) == l.indexFirst
		admitsEqual := (l.op == pyparse.LtE || l.op == pyparse.GtE) == (indexIsLess == high)
		other, _ := otherStrictness(l.op)
		if edit, ok := f.operatorEdit(left, right, l.op, other); ok && admitsEqual {
			edits = append(edits, edit)
		} else if high && (addsOne(l.limit) || writes) {
			edits = append(edits, f.lessOne(l.limit))
		}
	}
	return edits
}

// lowerClamp mends min(i, n) where n is itself out of range.
func (f *function) lowerClamp(o *model.Overrun) []analysis.SuggestedFix {
	clamp, ok := f.guardNode(o).(*pyparse.Call)
	if !ok || calleeName(clamp) != "min" || o.Breaches[0].Index < 0 || excess(o) != 1 {
		return nil
	}
	var fixes []analysis.SuggestedFix
	for _, limit := range slices.Backward(clamp.Args) {
		fixes = append(fixes, f.suggest([]analysis.TextEdit{f.lessOne(limit)}, clamp)...)
	}
	return fixes
}

func addsOne(e pyparse.Expr) bool {
	sum, ok := e.(*pyparse.BinOp)
	if !ok || sum.Op != pyparse.Add {
		return false
	}
	n, _ := integerOf(sum.Right)
	return n == 1
}

// lessOne subtracts one from an operand of a comparison, an argument, or a sum in parentheses.
func (f *function) lessOne(e pyparse.Expr) analysis.TextEdit {
	if addsOne(e) {
		return replacement(e, f.text(e.(*pyparse.BinOp).Left))
	}
	if n, ok := integerOf(e); ok {
		return replacement(e, strconv.FormatInt(n-1, 10))
	}
	if sum, ok := e.(*pyparse.BinOp); ok && sum.Op == pyparse.Sub {
		if n, ok := integerOf(sum.Right); ok {
			return replacement(sum.Right, strconv.FormatInt(n+1, 10))
		}
	}
	return replacement(e, f.term(e)+" - 1")
}

// swapAndOr mends an and/or of range tests, in the guard or in a variable that it reads.
func (f *function) swapAndOr(o *model.Overrun) []analysis.SuggestedFix {
	test, ok := innermost[pyparse.Expr](f, o.Guard.Test)
	if !ok {
		return nil
	}
	joins := nodesIn[*pyparse.BoolOp](test)
	for _, name := range nodesIn[*pyparse.Name](test) {
		joins = append(joins, nodesIn[*pyparse.BoolOp](f.resolve(name))...)
	}
	var fixes []analysis.SuggestedFix
	for _, join := range joins {
		if !f.isRangeTest(join, 0) {
			continue
		}
		var edits []analysis.TextEdit
		for i := range join.Values[1:] {
			if edit, ok := f.operatorEdit(join.Values[i], join.Values[i+1], join.Op, pyparse.And+pyparse.Or-join.Op); ok {
				edits = append(edits, edit)
			}
		}
		fixes = append(fixes, f.suggest(edits, join)...)
	}
	return fixes
}

// isRangeTest reports whether e only orders indices and sizes. Any other
// operand, a flag or a test of data, gives an and/or a meaning of its own.
func (f *function) isRangeTest(e pyparse.Expr, depth int) bool {
	const maxDepth = 6
	switch e := f.resolve(e).(type) {
	case *pyparse.BoolOp:
		return depth < maxDepth && !slices.ContainsFunc(e.Values, func(v pyparse.Expr) bool { return !f.isRangeTest(v, depth+1) })
	case *pyparse.UnaryOp:
		return depth < maxDepth && e.Op == pyparse.Not && f.isRangeTest(e.Operand, depth+1)
	case *pyparse.Compare:
		_, isOrdering := otherStrictness(e.Ops[0])
		return isOrdering && !slices.ContainsFunc(nodesIn[*pyparse.Subscript](e), func(s *pyparse.Subscript) bool {
			_, isExtent := f.extentIn(s)
			return !isExtent
		})
	}
	return false
}
