package pyparse

// atMatchStatement tells the keyword from a variable named match: no simple statement ends in a colon.
func (p *parser) atMatchStatement() bool {
	if !p.atSoftKeyword("match") {
		return false
	}
	line := p.scanner.lexemes[p.index:]
	for i, t := range line {
		if t.kind == tNewline {
			return line[i-1].kind == tColon
		}
	}
	return false
}

func (p *parser) matchStatement() Stmt {
	start := p.pos()
	p.advance()
	stmt := &Match{Subject: p.bareTuple((*parser).starNamedExpression)}
	p.refuseStarred(stmt.Subject)
	p.expect(tColon)
	p.expect(tNewline)
	p.expect(tIndent)
	for !p.accept(tDedent) {
		stmt.Cases = append(stmt.Cases, p.caseBlock())
	}
	stmt.Span = p.since(start)
	return stmt
}

func (p *parser) caseBlock() *MatchCase {
	start := p.pos()
	if !p.atSoftKeyword("case") {
		p.expected("`case`")
	}
	p.advance()
	c := &MatchCase{Pattern: p.patterns()}
	if p.accept(tIf) {
		c.Guard = p.namedExpression()
	}
	c.Body = p.block()
	c.Span = p.since(start)
	return c
}

// patterns parses one pattern, or a sequence without brackets.
func (p *parser) patterns() Pattern {
	start := p.pos()
	items := []Pattern{p.maybeStarPattern()}
	if _, star := items[0].(*MatchStar); !star && p.tok.kind != tComma {
		return items[0]
	}
	p.expect(tComma)
	for k := p.tok.kind; k != tColon && k != tIf; k = p.tok.kind {
		if items = append(items, p.maybeStarPattern()); !p.accept(tComma) {
			break
		}
	}
	return &MatchSequence{p.since(start), items}
}

func (p *parser) maybeStarPattern() Pattern {
	start := p.pos()
	if !p.accept(tStar) {
		return p.pattern()
	}
	name := p.captureOrWildcard()
	return &MatchStar{p.since(start), name}
}

// captureOrWildcard parses a name, and returns "" for `_`.
func (p *parser) captureOrWildcard() string {
	if name := p.identifier(); name != "_" {
		return name
	}
	return ""
}

func (p *parser) captureTarget() string {
	if p.atSoftKeyword("_") {
		p.expected("a name to bind")
	}
	return p.identifier()
}

func (p *parser) pattern() Pattern {
	start := p.pos()
	pattern := p.closedPattern()
	if p.tok.kind == tBar {
		alternatives := []Pattern{pattern}
		for p.accept(tBar) {
			alternatives = append(alternatives, p.closedPattern())
		}
		pattern = &MatchOr{p.since(start), alternatives}
	}
	if !p.accept(tAs) {
		return pattern
	}
	name := p.captureTarget()
	return &MatchAs{p.since(start), pattern, name}
}

func (p *parser) closedPattern() Pattern {
	start := p.pos()
	switch p.tok.kind {
	case tNone, tTrue, tFalse:
		c := p.atom().(*Constant)
		return &MatchSingleton{c.Span, c.Value}
	case tLParen:
		return p.groupOrSequencePattern()
	case tLBracket:
		p.advance()
		var items []Pattern
		if !p.accept(tRBracket) {
			items = enclosed(p, tRBracket, p.maybeStarPattern)
		}
		return &MatchSequence{p.since(start), items}
	case tLBrace:
		return p.mappingPattern()
	case tName:
		if next := p.peek(); next != tDot && next != tLParen || p.atSoftKeyword("_") {
			name := p.captureOrWildcard()
			return &MatchAs{Span: p.since(start), Name: name}
		}
		value := p.nameOrAttribute()
		if p.accept(tLParen) {
			return p.classPattern(value)
		}
		return &MatchValue{p.since(start), value}
	}
	value := p.literal()
	return &MatchValue{p.since(start), value}
}

func (p *parser) groupOrSequencePattern() Pattern {
	start := p.pos()
	p.advance()
	if p.accept(tRParen) {
		return &MatchSequence{Span: p.since(start)}
	}
	items := []Pattern{p.maybeStarPattern()}
	if _, star := items[0].(*MatchStar); !star && p.accept(tRParen) {
		return items[0]
	}
	p.expect(tComma)
	if !p.accept(tRParen) {
		items = append(items, enclosed(p, tRParen, p.maybeStarPattern)...)
	}
	return &MatchSequence{p.since(start), items}
}

func (p *parser) nameOrAttribute() Expr {
	start := p.pos()
	outer := p.beginChain()
	var x Expr = p.name(Load)
	for p.tok.kind == tDot {
		x = p.attribute(start, x)
	}
	p.endChain(outer)
	return x
}

// literal parses a string, a singleton, a signed number, or a complex number such as `-1+2j`.
func (p *parser) literal() Expr {
	switch p.tok.kind {
	case tString, tFStringStart, tNone, tTrue, tFalse:
		return p.atom()
	}
	start := p.pos()
	negative := p.accept(tMinus)
	x, imaginary := p.number("a pattern")
	if negative {
		x = &UnaryOp{p.since(start), USub, x}
	}
	if imaginary || p.tok.kind != tPlus && p.tok.kind != tMinus {
		return x
	}
	op := p.tok.op
	p.advance()
	right, imaginary := p.number("an imaginary number")
	if !imaginary {
		p.failAt(right.Pos(), "expected an imaginary number, found a real one")
	}
	return &BinOp{p.since(start), x, op, right}
}

func (p *parser) number(wanted string) (x Expr, imaginary bool) {
	if p.tok.kind != tNumber {
		p.expected(wanted)
	}
	c := p.atom().(*Constant)
	_, imaginary = c.Value.(complex128)
	return c, imaginary
}

func (p *parser) mappingPattern() Pattern {
	start := p.pos()
	p.advance()
	m := new(MatchMapping)
	for first := true; !p.closes(tRBrace, first); first = false {
		switch {
		case m.Rest != "":
			p.expected(tRBrace.String())
		case p.accept(tDoubleStar):
			m.Rest = p.captureTarget()
			continue
		case p.tok.kind == tName && p.peek() == tDot:
			m.Keys = append(m.Keys, p.nameOrAttribute())
		default:
			m.Keys = append(m.Keys, p.literal())
		}
		p.expect(tColon)
		m.Patterns = append(m.Patterns, p.pattern())
	}
	m.Span = p.since(start)
	return m
}

func (p *parser) classPattern(class Expr) Pattern {
	m := &MatchClass{Cls: class}
	for first := true; !p.closes(tRParen, first); first = false {
		switch {
		case p.tok.kind == tName && p.peek() == tAssign:
			m.KwdAttrs = append(m.KwdAttrs, p.identifier())
			p.advance()
			m.KwdPatterns = append(m.KwdPatterns, p.pattern())
		case m.KwdAttrs != nil:
			p.expected("a keyword pattern")
		default:
			m.Patterns = append(m.Patterns, p.pattern())
		}
	}
	m.Span = p.since(class.Pos())
	return m
}
