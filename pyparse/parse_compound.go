package pyparse

import "go/token"

// compoundStatement returns nil if the next statement is a simple one.
func (p *parser) compoundStatement() Stmt {
	switch p.tok.kind {
	case tName:
		if p.atMatchStatement() {
			return p.matchStatement()
		}
	case tIf:
		return p.ifStatement()
	case tWhile:
		return p.whileStatement()
	case tFor:
		return p.forStatement()
	case tWith:
		return p.withStatement()
	case tTry:
		return p.tryStatement()
	case tAt, tDef, tClass:
		return p.definition()
	case tAsync:
		switch p.peek() {
		case tFor:
			return p.forStatement()
		case tWith:
			return p.withStatement()
		}
		return p.definition()
	}
	return nil
}

// block parses a colon and the statements that it introduces.
func (p *parser) block() (body []Stmt) {
	p.expect(tColon)
	p.descend()
	if p.accept(tNewline) {
		p.expect(tIndent)
		body = p.statements(tDedent)
		p.advance()
	} else {
		mark := p.stmtLists.mark()
		p.simpleStatements()
		body = p.stmtLists.finish(mark)
	}
	p.ascend()
	return body
}

// blockAfter parses a block if the keyword k introduces one.
func (p *parser) blockAfter(k kind) []Stmt {
	if p.accept(k) {
		return p.block()
	}
	return nil
}

// ifStatement parses from an if or an elif.
func (p *parser) ifStatement() Stmt {
	start := p.pos()
	p.advance()
	test, body := p.namedExpression(), p.block()
	var orelse []Stmt
	if p.tok.kind == tElif {
		p.descend()
		orelse = []Stmt{p.ifStatement()}
		p.ascend()
	} else {
		orelse = p.blockAfter(tElse)
	}
	return p.ifs.new(If{p.since(start), test, body, orelse})
}

func (p *parser) whileStatement() Stmt {
	start := p.pos()
	p.advance()
	test, body, orelse := p.namedExpression(), p.block(), p.blockAfter(tElse)
	return &While{p.since(start), test, body, orelse}
}

func (p *parser) forStatement() Stmt {
	start, isAsync := p.pos(), p.accept(tAsync)
	p.advance()
	target := p.targets()
	p.expect(tIn)
	iter, body, orelse := p.starExpressions(), p.block(), p.blockAfter(tElse)
	return &For{p.since(start), isAsync, target, iter, body, orelse}
}

func (p *parser) withStatement() Stmt {
	start, isAsync := p.pos(), p.accept(tAsync)
	p.advance()
	var items []*WithItem
	parenthesizedItems := func() {
		p.advance()
		items = enclosed(p, tRParen, p.withItem)
		if p.tok.kind != tColon {
			p.expected(tColon.String())
		}
	}
	// A parenthesis may also begin the first item, as in `with (a or b) as c:`.
	if p.tok.kind != tLParen || !p.attempt(parenthesizedItems) {
		items = separated(p, p.withItem)
	}
	body := p.block()
	return &With{p.since(start), isAsync, items, body}
}

func (p *parser) withItem() *WithItem {
	start := p.pos()
	item := &WithItem{ContextExpr: p.expression()}
	if p.accept(tAs) {
		item.OptionalVars = p.setContext(p.target(), Store)
	}
	item.Span = p.since(start)
	return item
}

func (p *parser) tryStatement() Stmt {
	start := p.pos()
	p.advance()
	stmt := &Try{Body: p.block()}
	if p.tok.kind == tExcept {
		stmt.IsStar = p.peek() == tStar
		for p.tok.kind == tExcept {
			stmt.Handlers = append(stmt.Handlers, p.exceptHandler(stmt.IsStar))
		}
		stmt.Orelse = p.blockAfter(tElse)
	} else if p.tok.kind != tFinally {
		p.expected("`except` or `finally`")
	}
	stmt.Finalbody = p.blockAfter(tFinally)
	stmt.Span = p.since(start)
	return stmt
}

func (p *parser) exceptHandler(isStar bool) *ExceptHandler {
	start := p.pos()
	p.advance()
	if p.accept(tStar) != isStar {
		p.failAt(start, "one try statement cannot have both `except` and `except*`")
	}
	handler := new(ExceptHandler)
	if isStar || p.tok.kind != tColon {
		first := p.pos()
		handler.Type = p.expression()
		bare := p.tok.kind == tComma
		if bare {
			handler.Type = p.tupleFrom(first, handler.Type, (*parser).expression)
		}
		if p.accept(tAs) {
			if bare {
				p.failAt(handler.Type.Pos(), "several exception types need parentheses before `as`")
			}
			handler.Name = p.identifier()
		}
	}
	handler.Body = p.block()
	handler.Span = p.since(start)
	return handler
}

// definition parses a function or a class, with its decorators.
func (p *parser) definition() Stmt {
	mark := p.exprLists.mark()
	for p.accept(tAt) {
		p.exprLists.push(p.namedExpression())
		p.expect(tNewline)
	}
	start, decorators := p.pos(), p.exprLists.finish(mark)
	if p.accept(tClass) {
		return p.classDef(start, decorators)
	}
	def := &FunctionDef{IsAsync: p.accept(tAsync), DecoratorList: decorators}
	p.expect(tDef)
	def.NamePos, def.Name, def.TypeParams = p.pos(), p.identifier(), p.typeParams()
	p.expect(tLParen)
	def.Args, def.Returns, def.Body = p.parameters(tRParen), p.expressionAfter(tArrow), p.block()
	def.Span = p.since(start)
	return def
}

func (p *parser) classDef(start token.Pos, decorators []Expr) Stmt {
	def := &ClassDef{NamePos: p.pos(), Name: p.identifier(), TypeParams: p.typeParams(), DecoratorList: decorators}
	if p.tok.kind == tLParen {
		def.Bases, def.Keywords = p.arguments(false)
	}
	def.Body = p.block()
	def.Span = p.since(start)
	return def
}

func (p *parser) typeParams() []*TypeParam {
	if !p.accept(tLBracket) {
		return nil
	}
	return enclosed(p, tRBracket, p.typeParam)
}

func (p *parser) typeParam() *TypeParam {
	start := p.pos()
	param := new(TypeParam)
	if p.accept(tStar) {
		param.Stars = 1
	} else if p.accept(tDoubleStar) {
		param.Stars = 2
	}
	param.Name = p.identifier()
	if param.Stars == 0 {
		param.Bound = p.expressionAfter(tColon)
	}
	if param.Stars == 1 && p.accept(tAssign) {
		param.DefaultValue = p.starExpression()
	} else {
		param.DefaultValue = p.expressionAfter(tAssign)
	}
	param.Span = p.since(start)
	return param
}

// parameters parses a parameter list and its closer: `)` for a def, `:` for a lambda.
func (p *parser) parameters(closer kind) *Arguments {
	list := &Arguments{Span: Span{p.pos(), p.pos()}}
	annotated := closer == tRParen
	mark := p.argLists.mark()
	var star token.Pos
	for first := true; !p.closes(closer, first); first = false {
		switch start := p.pos(); {
		case list.Kwarg != nil:
			p.expected(closer.String())
		case p.accept(tDoubleStar):
			list.Kwarg = p.parameter(annotated, (*parser).expression)
		case star.IsValid():
			list.Kwonlyargs = append(list.Kwonlyargs, p.parameter(annotated, (*parser).expression))
			list.KwDefaults = append(list.KwDefaults, p.expressionAfter(tAssign))
		case p.accept(tStar):
			if star = start; p.tok.kind == tName {
				list.Vararg = p.parameter(annotated, (*parser).starExpression)
			}
		case p.tok.op == Div && !first && list.Posonlyargs == nil && p.accept(tBinary):
			list.Posonlyargs = p.argLists.finish(mark)
		default:
			p.argLists.push(p.parameter(annotated, (*parser).expression))
			if p.accept(tAssign) {
				list.Defaults = append(list.Defaults, p.expression())
			} else if list.Defaults != nil {
				p.expected("a default value, as the parameter before has one")
			}
		}
		list.Span = p.since(list.From)
	}
	if star.IsValid() && list.Vararg == nil && list.Kwonlyargs == nil {
		p.failAt(star, "expected a named parameter after the bare `*`")
	}
	list.Args = p.argLists.finish(mark)
	return list
}

func (p *parser) parameter(annotated bool, annotation func(*parser) Expr) *Arg {
	start := p.pos()
	arg := p.args.new(Arg{Arg: p.identifier()})
	if annotated && p.accept(tColon) {
		arg.Annotation = annotation(p)
	}
	arg.Span = p.since(start)
	return arg
}
