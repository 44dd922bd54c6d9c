// Package rules holds kcheck's rules. Each is an [analysis.Analyzer] that
// words what the analyzer's stages found.
package rules

import "golang.org/x/tools/go/analysis"

// A Rule is one kind of finding, with its documentation.
type Rule struct {
	Code    string // "KC101"
	Name    string // "unguarded-index"
	Summary string // one sentence
	Doc     string // Markdown paragraphs: the fault, why it matters, how to mend it
	// Bad is a whole program that the rule reports, and Good the same mended.
	Bad, Good string
	// Analyzer is nil for a rule whose findings come from outside the
	// analysis: from running a kernel, or from reading suppressions.
	Analyzer *analysis.Analyzer
}

// All returns every rule, in order of code.
func All() []*Rule { return []*Rule{unusedIgnore, assumedAccess, unknownAccess} }
