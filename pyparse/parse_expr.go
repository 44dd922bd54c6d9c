package pyparse

import "go/token"

// Binding strengths, weakest first.
const (
	precOr = iota + 1
	precAnd
	precNot
	precCompare
	precBitOr
	precBitXor
	precBitAnd
	precShift
	precSum
	precTerm
	precUnary
	precPower
)

var precedence = [NotIn + 1]uint8{
	Or: precOr, And: precAnd,
	Eq: precCompare, NotEq: precCompare, Lt: precCompare, LtE: precCompare, Gt: precCompare, GtE: precCompare,
	Is: precCompare, IsNot: precCompare, In: precCompare, NotIn: precCompare,
	BitOr: precBitOr, BitXor: precBitXor, BitAnd: precBitAnd, LShift: precShift, RShift: precShift,
	Add: precSum, Sub: precSum,
	Mult: precTerm, MatMult: precTerm, Div: precTerm, FloorDiv: precTerm, Mod: precTerm,
	Pow: precPower,
}

var startsExpression = [kindCount]bool{
	tName: true, tNumber: true, tString: true, tFStringStart: true, tEllipsis: true,
	tNone: true, tTrue: true, tFalse: true, tLParen: true, tLBracket: true, tLBrace: true,
	tPlus: true, tMinus: true, tTilde: true, tStar: true, tNot: true, tLambda: true, tAwait: true,
}

// bareTuple parses one item, or a tuple of them without parentheses.
func (p *parser) bareTuple(item func(*parser) Expr) Expr {
	start := p.pos()
	first := item(p)
	if p.tok.kind != tComma {
		return first
	}
	return p.tupleFrom(start, first, item)
}

// tupleFrom parses the rest of a tuple without parentheses.
func (p *parser) tupleFrom(start token.Pos, first Expr, item func(*parser) Expr) Expr {
	mark := p.exprLists.mark()
	p.exprLists.push(first)
	for p.accept(tComma) && startsExpression[p.tok.kind] {
		p.exprLists.push(item(p))
	}
	return p.tuples.new(Tuple{Span: p.since(start), Elts: p.exprLists.finish(mark)})
}

func (p *parser) starExpressions() Expr { return p.bareTuple((*parser).starExpression) }

func (p *parser) yieldOrStarExpressions() Expr {
	if p.tok.kind != tYield {
		return p.starExpressions()
	}
	start := p.pos()
	p.advance()
	if p.accept(tFrom) {
		value := p.expression()
		return &YieldFrom{p.since(start), value}
	}
	var value Expr
	if startsExpression[p.tok.kind] {
		value = p.starExpressions()
	}
	return &Yield{p.since(start), value}
}

func (p *parser) starExpression() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).bitwiseOr)
	}
	return p.expression()
}

func (p *parser) starNamedExpression() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).bitwiseOr)
	}
	return p.namedExpression()
}

func (p *parser) starred(operand func(*parser) Expr) Expr {
	start := p.pos()
	p.advance()
	value := operand(p)
	return &Starred{Span: p.since(start), Value: value}
}

func (p *parser) atWalrus() bool { return p.tok.kind == tName && p.peek() == tWalrus }

func (p *parser) namedExpression() Expr {
	if !p.atWalrus() {
		return p.expression()
	}
	target := p.name(Store)
	p.advance()
	value := p.expression()
	return &NamedExpr{p.since(target.From), target, value}
}

// expressionAfter parses an expression if the token k introduces one, else returns nil.
func (p *parser) expressionAfter(k kind) Expr {
	if p.accept(k) {
		return p.expression()
	}
	return nil
}

func (p *parser) expression() Expr {
	if p.tok.kind == tLambda {
		return p.lambda()
	}
	start := p.pos()
	body := p.disjunction()
	if !p.accept(tIf) {
		return body
	}
	p.descend()
	test := p.disjunction()
	p.expect(tElse)
	orelse := p.expression()
	p.ascend()
	return &IfExp{p.since(start), test, body, orelse}
}

func (p *parser) lambda() Expr {
	start := p.pos()
	p.advance()
	p.descend()
	args := p.parameters(tColon)
	body := p.expression()
	p.ascend()
	return &Lambda{p.since(start), args, body}
}

func (p *parser) disjunction() Expr { return p.operation(precOr) }
func (p *parser) bitwiseOr() Expr   { return p.operation(precBitOr) }

// infix returns the binary, Boolean or comparison operator at p.tok, or 0.
func (p *parser) infix() Operator {
	switch p.tok.kind {
	case tAnd:
		return And
	case tOr:
		return Or
	case tIn:
		return In
	case tIs:
		if p.peek() == tNot {
			return IsNot
		}
		return Is
	case tNot:
		if p.peek() == tIn {
			return NotIn
		}
	case tAugAssign:
		return 0
	}
	return p.tok.op
}

// operation parses operators that bind at least as tightly as weakest, by precedence climbing.
func (p *parser) operation(weakest uint8) Expr {
	start := p.pos()
	outer := p.beginChain()
	p.descend()
	left := p.operand(weakest)
	for op := p.infix(); precedence[op] >= weakest; op = p.infix() {
		p.deepen()
		switch prec := precedence[op]; prec {
		case precOr, precAnd:
			left = p.boolOp(start, left, op)
		case precCompare:
			left = p.comparison(start, left)
		default:
			p.advance()
			// The right side of ** may be a unary operation, or another power.
			right := p.operation(min(prec+1, precUnary))
			left = p.binOps.new(BinOp{p.since(start), left, op, right})
		}
	}
	p.ascend()
	p.endChain(outer)
	return left
}

func (p *parser) boolOp(start token.Pos, first Expr, op Operator) Expr {
	mark := p.exprLists.mark()
	p.exprLists.push(first)
	for p.infix() == op {
		p.advance()
		p.exprLists.push(p.operation(precedence[op] + 1))
	}
	return &BoolOp{p.since(start), op, p.exprLists.finish(mark)}
}

func (p *parser) comparison(start token.Pos, left Expr) Expr {
	ops, comparators := p.operatorLists.mark(), p.exprLists.mark()
	for op := p.infix(); precedence[op] == precCompare; op = p.infix() {
		p.advance()
		if op == IsNot || op == NotIn {
			p.advance()
		}
		p.operatorLists.push(op)
		p.exprLists.push(p.bitwiseOr())
	}
	return p.compares.new(Compare{p.since(start), left, p.operatorLists.finish(ops), p.exprLists.finish(comparators)})
}

// operand parses a primary and the prefix operators before it.
func (p *parser) operand(weakest uint8) Expr {
	switch p.tok.kind {
	case tMinus:
		return p.unaryOp(USub, precUnary)
	case tPlus:
		return p.unaryOp(UAdd, precUnary)
	case tTilde:
		return p.unaryOp(Invert, precUnary)
	case tNot:
		if weakest <= precNot {
			return p.unaryOp(Not, precNot)
		}
	case tAwait:
		start := p.pos()
		p.advance()
		value := p.primary()
		return &Await{p.since(start), value}
	}
	return p.primary()
}

func (p *parser) unaryOp(op Operator, prec uint8) Expr {
	start := p.pos()
	p.advance()
	operand := p.operation(prec)
	return &UnaryOp{p.since(start), op, operand}
}

// primary parses an atom and its trailers, as part of the caller's chain.
func (p *parser) primary() Expr {
	start := p.pos()
	x := p.atom()
	for {
		switch p.tok.kind {
		case tDot:
			x = p.attribute(start, x)
		case tLParen:
			p.deepen()
			args, keywords := p.arguments(true)
			x = p.calls.new(Call{p.since(start), x, args, keywords})
		case tLBracket:
			p.deepen()
			slice := p.slices()
			x = p.subscripts.new(Subscript{Span: p.since(start), Value: x, Slice: slice})
		default:
			return x
		}
	}
}

func (p *parser) attribute(start token.Pos, value Expr) Expr {
	p.deepen()
	p.advance()
	attr := p.identifier()
	return p.attributes.new(Attribute{Span: p.since(start), Value: value, Attr: attr})
}

// arguments parses the parenthesized arguments of a call or of a class statement.
func (p *parser) arguments(isCall bool) ([]Expr, []*Keyword) {
	open := p.pos()
	p.advance()
	args, keywords := p.exprLists.mark(), p.keywordLists.mark()
	unpacked := false // a ** argument has been seen
	for first := true; !p.closes(tRParen, first); first = false {
		start := p.pos()
		switch {
		case p.accept(tDoubleStar):
			unpacked = true
			p.keyword(start, "")
		case p.tok.kind == tName && p.peek() == tAssign:
			name := p.identifier()
			p.advance()
			p.keyword(start, name)
		case p.tok.kind == tStar && !unpacked:
			p.exprLists.push(p.starred((*parser).expression))
		case p.keywordLists.mark() > keywords:
			p.expected("a keyword argument")
		default:
			arg := p.namedExpression()
			if first && isCall && p.atComprehension() {
				generators := p.comprehensions(arg, tRParen)
				return []Expr{&GeneratorExp{p.since(open), arg, generators}}, nil
			}
			p.exprLists.push(arg)
		}
	}
	return p.exprLists.finish(args), p.keywordLists.finish(keywords)
}

func (p *parser) keyword(start token.Pos, name string) {
	value := p.expression()
	p.keywordLists.push(p.keywords.new(Keyword{p.since(start), name, value}))
}

// slices parses a subscript with its brackets.
func (p *parser) slices() Expr {
	p.advance()
	start := p.pos()
	x := p.slice()
	if _, starred := x.(*Starred); starred || p.tok.kind == tComma {
		mark := p.exprLists.mark()
		p.exprLists.push(x)
		for p.accept(tComma) && p.tok.kind != tRBracket {
			p.exprLists.push(p.slice())
		}
		x = p.tuples.new(Tuple{Span: p.since(start), Elts: p.exprLists.finish(mark)})
	}
	p.expect(tRBracket)
	return x
}

func (p *parser) slice() Expr {
	start := p.pos()
	var lower, step Expr
	switch {
	case p.tok.kind == tStar:
		return p.starred((*parser).expression)
	case p.atWalrus():
		return p.namedExpression()
	case p.tok.kind != tColon:
		lower = p.expression()
	}
	if !p.accept(tColon) {
		return lower
	}
	upper := p.optionalExpression()
	if p.accept(tColon) {
		step = p.optionalExpression()
	}
	return &Slice{p.since(start), lower, upper, step}
}

func (p *parser) optionalExpression() Expr {
	if startsExpression[p.tok.kind] {
		return p.expression()
	}
	return nil
}

// targets parses what `for` assigns to. It stops short of `in`.
func (p *parser) targets() Expr {
	return p.setContext(p.bareTuple((*parser).target), Store)
}

func (p *parser) target() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).bitwiseOr)
	}
	return p.bitwiseOr()
}

// setContext makes x the target of an assignment or a del, if it can be one.
func (p *parser) setContext(x Expr, ctx Context) Expr {
	var parts []Expr
	switch x := x.(type) {
	case *Name:
		x.Ctx = ctx
	case *Attribute:
		x.Ctx = ctx
	case *Subscript:
		x.Ctx = ctx
	case *Tuple:
		x.Ctx, parts = ctx, x.Elts
	case *List:
		x.Ctx, parts = ctx, x.Elts
	case *Starred:
		if ctx == Del {
			p.failAt(x.From, "a starred expression cannot be deleted")
		}
		x.Ctx = ctx
		p.setContext(x.Value, ctx)
	default:
		p.failAt(x.Pos(), "expected a name, attribute or subscript as the target, found another expression")
	}
	for _, part := range parts {
		p.setContext(part, ctx)
	}
	return x
}
