package rules

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// An extent is the length of one axis of an array, or with allAxes its size.
type extent struct {
	array string
	axis  int
}

const allAxes = -1

// extentIn recognises a.shape[k], len(a) and a.size, and variables that hold one.
func (f *function) extentIn(e pyparse.Expr) (extent, bool) {
	attribute := func(e pyparse.Expr, name string, axis int) (extent, bool) {
		if a, ok := f.resolve(e).(*pyparse.Attribute); ok && a.Attr == name {
			return extent{f.text(a.Value), axis}, true
		}
		return extent{}, false
	}
	switch e := f.resolve(e).(type) {
	case *pyparse.Name:
		if value, item := f.definition(e.ID); item >= 0 {
			return attribute(value, "shape", item)
		}
	case *pyparse.Subscript:
		if axis, ok := integerOf(e.Slice); ok {
			return attribute(e.Value, "shape", int(axis))
		}
	case *pyparse.Call:
		if calleeName(e) == "len" && len(e.Args) == 1 {
			return extent{f.text(e.Args[0]), 0}, true
		}
	case *pyparse.Attribute:
		return attribute(e, "size", allAxes)
	}
	return extent{}, false
}

// correctAxes makes each limit in the guard measure the axis that its index runs along.
func (f *function) correctAxes(o *model.Overrun) []analysis.SuggestedFix {
	guard := f.guardNode(o)
	if guard == nil {
		return nil
	}
	if o.Guard.Kind != model.TestGuard {
		axis := axisOf(o.Breaches[0])
		return f.suggest(f.remeasure(guard, []extent{{axis.View, axis.Number}}), guard)
	}
	guard = f.wholeGuard(o) // crossed axes take two changes
	var edits []analysis.TextEdit
	for _, compare := range nodesIn[*pyparse.Compare](guard) {
		sides := operands(compare)
		for i := range compare.Ops {
			edits = append(edits, f.remeasure(sides[i+1], axesIndexedBy(o, f.text(sides[i])))...)
			edits = append(edits, f.remeasure(sides[i], axesIndexedBy(o, f.text(sides[i+1])))...)
		}
	}
	return f.suggest(edits, guard)
}

// axesIndexedBy returns the axes of the kernel's arrays that have the given index.
func axesIndexedBy(o *model.Overrun, index string) []extent {
	var axes []extent
	ir.Walk(o.Witness.Run.Kernel.Body, func(s ir.Stmt) {
		if access := ir.Accessed(s); access != nil {
			for _, axis := range access.Axes {
				if axis.Text == index {
					axes = append(axes, extent{axis.View, axis.Number})
				}
			}
		}
	})
	return axes
}

// remeasure changes the extents in limit that are of an array in wanted, but of another axis.
func (f *function) remeasure(limit pyparse.Expr, wanted []extent) []analysis.TextEdit {
	var edits []analysis.TextEdit
	pyparse.Inspect(limit, func(node pyparse.Node) bool {
		e, isExpr := node.(pyparse.Expr)
		if !isExpr {
			return true
		}
		have, isExtent := f.extentIn(e)
		i := slices.IndexFunc(wanted, func(w extent) bool { return w.array == have.array })
		if isExtent && i >= 0 && !slices.Contains(wanted, have) {
			edits = append(edits, replacement(e, f.spell(wanted[i], e)))
		}
		return !isExtent
	})
	return edits
}

// spell writes an extent to stand in place of old: as a variable, if old is one and there is one.
func (f *function) spell(want extent, old pyparse.Expr) string {
	if _, isName := old.(*pyparse.Name); isName {
		for _, name := range nodesIn[*pyparse.Name](f.root) {
			if have, ok := f.extentIn(name); ok && have == want && name.Pos() < old.Pos() {
				return name.ID
			}
		}
	}
	return fmt.Sprintf("%s.shape[%d]", want.array, want.axis)
}
