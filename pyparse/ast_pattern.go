package pyparse

// Patterns of a match statement.
type (
	// MatchValue is a literal or a dotted name, compared by equality.
	MatchValue struct {
		Span
		Value Expr
	}

	// MatchSingleton is None, True or False.
	MatchSingleton struct {
		Span
		Value any // nil or a bool
	}

	// MatchSequence is `[Patterns]`, `(Patterns)` or `Patterns,`.
	MatchSequence struct {
		Span
		Patterns []Pattern
	}

	// MatchMapping is `{Keys: Patterns, **Rest}`.
	MatchMapping struct {
		Span
		Keys     []Expr
		Patterns []Pattern
		Rest     string // or empty
	}

	// MatchClass is `Cls(Patterns, KwdAttrs=KwdPatterns)`.
	MatchClass struct {
		Span
		Cls         Expr
		Patterns    []Pattern
		KwdAttrs    []string
		KwdPatterns []Pattern
	}

	// MatchStar is `*Name`.
	MatchStar struct {
		Span
		Name string // empty for `*_`
	}

	// MatchAs is `Pattern as Name`, a capture, or the wildcard.
	MatchAs struct {
		Span
		Pattern Pattern // nil in a capture and in the wildcard
		Name    string  // empty in the wildcard
	}

	// MatchOr is alternatives joined by a bar.
	MatchOr struct {
		Span
		Patterns []Pattern
	}
)

func (*MatchValue) patternNode()     {}
func (*MatchSingleton) patternNode() {}
func (*MatchSequence) patternNode()  {}
func (*MatchMapping) patternNode()   {}
func (*MatchClass) patternNode()     {}
func (*MatchStar) patternNode()      {}
func (*MatchAs) patternNode()        {}
func (*MatchOr) patternNode()        {}
