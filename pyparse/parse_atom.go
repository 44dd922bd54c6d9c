package pyparse

import "go/token"

func (p *parser) atom() Expr {
	switch p.tok.kind {
	case tName:
		return p.name(Load)
	case tNumber:
		return p.constant(numberValue(p.text(), int(p.tok.start)))
	case tString, tFStringStart:
		return p.strings()
	case tNone:
		return p.constant(nil)
	case tTrue:
		return p.constant(true)
	case tFalse:
		return p.constant(false)
	case tEllipsis:
		return p.constant(Ellipsis{})
	case tLParen:
		return p.parenthesized()
	case tLBracket:
		return p.list()
	case tLBrace:
		return p.dictOrSet()
	}
	p.expected("an expression")
	return nil
}

func (p *parser) name(ctx Context) *Name {
	start := p.pos()
	id := p.identifier()
	return p.names.new(Name{p.since(start), id, ctx})
}

// constant consumes p.tok as a literal with the given value.
func (p *parser) constant(value any) *Constant {
	start := p.pos()
	p.advance()
	return p.constants.new(Constant{p.since(start), value})
}

// parenthesized parses a group, a tuple or a generator expression.
func (p *parser) parenthesized() Expr {
	start := p.pos()
	p.advance()
	if p.accept(tRParen) {
		return &Tuple{Span: p.since(start)}
	}
	if p.tok.kind == tYield {
		x := p.yieldOrStarExpressions()
		p.expect(tRParen)
		return x
	}
	first := p.starNamedExpression()
	if p.atComprehension() {
		generators := p.comprehensions(first, tRParen)
		return &GeneratorExp{p.since(start), first, generators}
	}
	if p.accept(tRParen) {
		p.refuseStarred(first)
		return first
	}
	elts := p.elements(first, tRParen)
	return p.tuples.new(Tuple{Span: p.since(start), Elts: elts})
}

func (p *parser) refuseStarred(x Expr) {
	if _, starred := x.(*Starred); starred {
		p.failAt(x.Pos(), "a starred expression is not allowed here")
	}
}

// elements parses the rest of a tuple, list or set.
func (p *parser) elements(first Expr, closer kind) []Expr {
	mark := p.exprLists.mark()
	p.exprLists.push(first)
	for !p.closes(closer, false) {
		p.exprLists.push(p.starNamedExpression())
	}
	return p.exprLists.finish(mark)
}

func (p *parser) list() Expr {
	start := p.pos()
	p.advance()
	if p.accept(tRBracket) {
		return &List{Span: p.since(start)}
	}
	first := p.starNamedExpression()
	if p.atComprehension() {
		generators := p.comprehensions(first, tRBracket)
		return &ListComp{p.since(start), first, generators}
	}
	elts := p.elements(first, tRBracket)
	return &List{Span: p.since(start), Elts: elts}
}

func (p *parser) dictOrSet() Expr {
	start := p.pos()
	p.advance()
	if p.accept(tRBrace) {
		return &Dict{Span: p.since(start)}
	}
	if p.accept(tDoubleStar) {
		return p.dict(start, nil, p.bitwiseOr())
	}
	canBeKey := p.tok.kind != tStar && !p.atWalrus()
	first := p.starNamedExpression()
	if canBeKey && p.accept(tColon) {
		value := p.expression()
		if !p.atComprehension() {
			return p.dict(start, first, value)
		}
		generators := p.comprehensions(value, tRBrace)
		return &DictComp{p.since(start), first, value, generators}
	}
	if p.atComprehension() {
		generators := p.comprehensions(first, tRBrace)
		return &SetComp{p.since(start), first, generators}
	}
	elts := p.elements(first, tRBrace)
	return &Set{p.since(start), elts}
}

// dict parses a dict display after its first item.
func (p *parser) dict(start token.Pos, key, value Expr) Expr {
	keys, values := p.keyLists.mark(), p.exprLists.mark()
	for {
		p.keyLists.push(key)
		p.exprLists.push(value)
		if p.closes(tRBrace, false) {
			return &Dict{p.since(start), p.keyLists.finish(keys), p.exprLists.finish(values)}
		}
		if p.accept(tDoubleStar) {
			key, value = nil, p.bitwiseOr()
			continue
		}
		key = p.expression()
		p.expect(tColon)
		value = p.expression()
	}
}

func (p *parser) atComprehension() bool { return p.tok.kind == tFor || p.tok.kind == tAsync }

// comprehensions parses the clauses after element, and the closing bracket.
func (p *parser) comprehensions(element Expr, closer kind) (clauses []*Comprehension) {
	p.refuseStarred(element)
	for p.atComprehension() {
		start := p.pos()
		c := &Comprehension{IsAsync: p.accept(tAsync)}
		p.expect(tFor)
		c.Target = p.targets()
		p.expect(tIn)
		c.Iter = p.disjunction()
		for p.accept(tIf) {
			c.Ifs = append(c.Ifs, p.disjunction())
		}
		c.Span = p.since(start)
		clauses = append(clauses, c)
	}
	p.expect(closer)
	return clauses
}
