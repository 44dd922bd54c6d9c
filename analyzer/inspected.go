package analyzer

import (
	"strings"

	"kcheck/analyzer/internal/lower"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// isOnlyInspected reports whether k is local to a function that uses its name
// only to ask about the compiled code.
func isOnlyInspected(file *pyparse.File, k *model.Kernel) bool {
	var owner *pyparse.FunctionDef
	for _, s := range lower.Enclosing(file, k.Span.Pos) {
		if def, ok := s.(*pyparse.FunctionDef); ok && def.Pos() < k.Span.Pos && k.Span.End <= def.End() {
			owner = def
		}
	}
	if owner == nil {
		return false
	}
	isKernel := func(n pyparse.Node) bool {
		name, ok := n.(*pyparse.Name)
		return ok && name.ID == k.Name
	}
	uses, inspections := 0, 0
	pyparse.Inspect(owner, func(n pyparse.Node) bool {
		if isKernel(n) {
			uses++
		}
		if a, ok := n.(*pyparse.Attribute); ok && isKernel(a.Value) && (strings.HasPrefix(a.Attr, "get_") || strings.HasPrefix(a.Attr, "inspect_")) {
			inspections++
		}
		return true
	})
	return uses > 0 && uses == inspections
}
