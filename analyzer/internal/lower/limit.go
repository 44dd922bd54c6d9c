package lower

import (
	"fmt"

	"kcheck/internal/ir"
	"kcheck/pyparse"
)

// The limits on sizes. Real code stays far below them.
const (
	maxStatements = 50_000 // of IR in one instance, with its calls inlined
	maxTupleItems = 16_384 // in one tuple and those inside it
	maxTupleDepth = 16
)

func (l *lowerer) isTooLarge() bool { return l.statements > maxStatements }

// abandon replaces what was lowered of a kernel that is too large, so that no
// later stage pays for it. Every subscript that was met becomes unmodelled.
func (l *lowerer) abandon(name ir.Span, body []pyparse.Stmt) {
	why := unknown{reason: fmt.Sprintf("a kernel of more than %d operations", maxStatements)}
	ir.Walk(l.out, func(s ir.Stmt) {
		if access := ir.Accessed(s); access != nil {
			l.unmodelled = append(l.unmodelled, ir.Unmodelled{Site: access.Site, Reason: why.reason})
		}
	})
	l.unreachable, l.partial = false, nil
	l.out = []ir.Stmt{&ir.Unsupported{Site: ir.Site{Span: name}, Reason: why.reason}}
	for _, s := range body {
		l.missAll(s, why)
	}
}

// isOversized reports whether t is too large to take apart. Its items may be
// shared, so `t = (t, t)` doubles it at no cost until then.
func (t *tuple) isOversized() bool {
	left := maxTupleItems
	var fits func(t *tuple, depth int) bool
	fits = func(t *tuple, depth int) bool {
		if left -= len(t.items); left < 0 || depth > maxTupleDepth {
			return false
		}
		for _, item := range t.items {
			if inner, ok := item.(*tuple); ok && !fits(inner, depth+1) {
				return false
			}
		}
		return true
	}
	return !fits(t, 1)
}
