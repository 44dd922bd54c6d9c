package rules

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/analysis"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// A bound is one test of a new guard: index < array.shape[axis].
type bound struct {
	index, array string
	axis         int
}

// addGuard keeps the spare threads from the faulty accesses, and from whatever
// uses their results. It works among the statements of one function's body.
func (r *reporter) addGuard(o *model.Overrun) []analysis.SuggestedFix {
	outermost := slices.MinFunc(o.Breaches, func(a, b model.Breach) int { return len(a.Access.Calls) - len(b.Access.Calls) })
	depth := len(outermost.Access.Calls)
	f := r.functionAt(outermost.Access.Span)
	goesNegative := slices.ContainsFunc(o.Breaches, func(b model.Breach) bool { return b.Index < 0 })
	if f == nil || f.root == f.file || goesNegative || hasLongerTwin(o) || r.gridIsForLongerArray(o) {
		return nil
	}
	first, last := f.affected(o)
	if first < 0 {
		return nil
	}
	bounds := f.boundsFor(o, depth, first)
	indent, ownLine := f.indentOf(f.body[first])
	region := ir.Span{Pos: f.body[first].Pos(), End: f.body[last].End()}
	team := teamworkOf(o.Witness.Run.Kernel)
	switch {
	case len(bounds) == 0, !ownLine, anyWithin(team.meetings, region), anyWithin(team.sharedStores, region):
		return nil
	case depth == 0 && len(team.meetings) == 0 && last == len(f.body)-1 && strings.Contains(f.file.Text(region.Pos, region.End), "\n"):
		return f.returnEarly(bounds, first, indent)
	case (depth > 0 || len(team.meetings) > 0) && slices.ContainsFunc(f.body[first:last+1], returns):
		return nil
	}
	return f.wrap(bounds, first, last, indent)
}

func returns(stmt pyparse.Stmt) bool { return len(nodesIn[*pyparse.Return](stmt)) > 0 }

// gridIsForLongerArray reports whether the launch was sized from a length
// that the array falls short of, by more than rounding up explains.
func (r *reporter) gridIsForLongerArray(o *model.Overrun) bool {
	first, run := o.Breaches[0], o.Witness.Run
	if o.Launch == nil || first.Axis >= len(o.GridAxes) || o.GridAxes[first.Axis] < 0 {
		return false
	}
	if threads, ok := o.Launch.ForAll.(ir.Const); ok {
		return threads.Int() > first.Extent
	}
	axis := o.GridAxes[first.Axis]
	_, size := r.gridExpression(o.Launch, axis)
	return size != nil && (run.Grid[axis]-1)*run.Block[axis] > first.Extent &&
		slices.ContainsFunc(nodesIn[*pyparse.BinOp](size), func(e *pyparse.BinOp) bool { return e.Op == pyparse.Div || e.Op == pyparse.FloorDiv })
}

// affected returns the statements from the first faulty access to the last
// that makes one or needs a variable set among them, or -1 if there are none.
func (f *function) affected(o *model.Overrun) (first, last int) {
	first = slices.IndexFunc(f.body, func(s pyparse.Stmt) bool { return breachWithin(o, s) })
	if first < 0 {
		return -1, -1
	}
	var set, pending []string
	for i := first; i < len(f.body); i++ {
		stmt := f.body[i]
		pending = append(pending, namesIn(stmt, pyparse.Store)...)
		if breachWithin(o, stmt) || overlap(set, namesIn(stmt, pyparse.Load)) {
			last, set = i, pending
		}
	}
	// Rather than end a guard halfway along a line, take the rest of it.
	for ; last+1 < len(f.body); last++ {
		if _, ownLine := f.indentOf(f.body[last+1]); ownLine {
			break
		}
	}
	return first, last
}

// boundsFor returns a test for each position that overruns. It is empty unless
// all can be made before the statement first.
func (f *function) boundsFor(o *model.Overrun, depth, first int) []bound {
	var changing []string
	for _, stmt := range f.body[first:] {
		changing = append(changing, namesIn(stmt, pyparse.Store)...)
	}
	var bounds []bound
	for _, b := range candidatesForGuard(o) {
		axis := axisOf(b)
		next := bound{axis.Text, axis.View, axis.Number}
		if depth == 0 && !isIdentifier(next.array) && b.Access.Array != nil && axis.Root >= 0 {
			next.array, next.axis = b.Access.Array.Name, axis.Root // a[i][j]
		}
		isPosition := isIdentifier(next.index) || strings.HasSuffix(next.index, "grid(1)") && !strings.Contains(next.index, " ")
		if len(b.Access.Calls) == depth && isPosition && isIdentifier(next.array) && !overlap(changing, []string{next.index, next.array}) &&
			!slices.ContainsFunc(bounds, func(known bound) bool { return known.index == next.index }) &&
			(b.Extent > 0 || !f.isCompared(next.index)) {
			bounds = append(bounds, next)
		}
	}
	slices.SortStableFunc(bounds, func(a, b bound) int { return a.axis - b.axis })
	return bounds
}

// candidatesForGuard returns the breaches, writes first, and then with no
// extent the first access's other positions, which fit only at this size. It is
// empty if that access is not indexed by a position: a guard on an index such as
// row*width+col would stop the overrun and leave the spare threads in other rows.
func candidatesForGuard(o *model.Overrun) []model.Breach {
	first := o.Breaches[0]
	if first.Axis >= len(o.GridAxes) || o.GridAxes[first.Axis] < 0 {
		return nil
	}
	candidates := slices.Clone(o.Breaches)
	slices.SortStableFunc(candidates, func(a, b model.Breach) int { return int(min(b.Kind, model.Write)) - int(min(a.Kind, model.Write)) })
	for axis, gridAxis := range o.GridAxes {
		if gridAxis >= 0 {
			candidates = append(candidates, model.Breach{Access: first.Access, Axis: axis})
		}
	}
	return candidates
}

func (f *function) isCompared(name string) bool {
	return slices.ContainsFunc(nodesIn[*pyparse.Compare](f.root), func(c *pyparse.Compare) bool {
		return slices.ContainsFunc(operands(c), func(e pyparse.Expr) bool { return f.text(e) == name })
	})
}

func isIdentifier(text string) bool {
	return text != "" && !unicode.IsDigit(rune(text[0])) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func condition(bounds []bound, comparison, joiner string) string {
	tests := make([]string, len(bounds))
	for i, b := range bounds {
		tests[i] = fmt.Sprintf("%s %s %s.shape[%d]", b.index, comparison, b.array, b.axis)
	}
	return strings.Join(tests, joiner)
}

// returnEarly puts the guard as near to where its names are set as it can.
func (f *function) returnEarly(bounds []bound, first int, indent string) []analysis.SuggestedFix {
	var needed []string
	for _, b := range bounds {
		needed = append(needed, b.index, b.array)
	}
	for ; first > 0; first-- {
		previous, ok := f.body[first-1].(*pyparse.Assign)
		_, ownLine := f.indentOf(f.body[first-1])
		if !ok || !ownLine || len(nodesIn[*pyparse.Subscript](previous))+len(nodesIn[*pyparse.Call](previous)) > 0 ||
			overlap(needed, namesIn(previous, pyparse.Store)) {
			break
		}
	}
	test := condition(bounds, ">=", " or ")
	return []analysis.SuggestedFix{{
		Message: fmt.Sprintf("guard with `if %s: return`", test),
		TextEdits: []analysis.TextEdit{
			insertion(f.aboveComments(f.body[first]), fmt.Sprintf("%sif %s:\n%s%sreturn\n", indent, test, indent, f.indentStep(indent))),
		},
	}}
}

// wrap puts statements under an if.
func (f *function) wrap(bounds []bound, first, last int, indent string) []analysis.SuggestedFix {
	start, end := f.aboveComments(f.body[first]), f.body[last].End()
	for _, literal := range nodesIn[*pyparse.Constant](f.root) {
		if start <= literal.Pos() && literal.End() <= end && strings.Contains(f.text(literal), "\n") {
			return nil // indenting would change the string
		}
	}
	test, step := condition(bounds, "<", " and "), f.indentStep(indent)
	var edits []analysis.TextEdit
	header, pos := fmt.Sprintf("%sif %s:\n", indent, test), start
	for line := range strings.Lines(f.file.Text(start, end)) {
		if header != "" {
			edits, header = append(edits, insertion(pos, header+step)), ""
		} else if strings.TrimSpace(line) != "" {
			edits = append(edits, insertion(pos, step))
		}
		pos += token.Pos(len(line))
	}
	return []analysis.SuggestedFix{{Message: fmt.Sprintf("guard with `if %s`", test), TextEdits: edits}}
}

// aboveComments returns the start of a statement's line, or of the comment lines just above it.
func (f *function) aboveComments(stmt pyparse.Stmt) token.Pos {
	start := f.lineStart(stmt.Pos())
	for _, comment := range slices.Backward(f.file.Comments) {
		if _, ownLine := f.indentOf(comment); comment.End()+1 == start && ownLine {
			start = f.lineStart(comment.Pos())
		}
	}
	return start
}

// indentStep returns how much deeper than its def the body is indented.
func (f *function) indentStep(body string) string {
	outer, _ := f.indentOf(f.root)
	if step, ok := strings.CutPrefix(body, outer); ok && step != "" {
		return step
	}
	return "    "
}
