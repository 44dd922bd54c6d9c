package pyparse

import "go/token"

// statements parses up to the closer, which it leaves.
func (p *parser) statements(closer kind) []Stmt {
	mark := p.stmtLists.mark()
	for p.tok.kind != closer {
		if stmt := p.compoundStatement(); stmt != nil {
			p.stmtLists.push(stmt)
		} else {
			p.simpleStatements()
		}
	}
	return p.stmtLists.finish(mark)
}

// simpleStatements pushes the statements of one line on the open list.
func (p *parser) simpleStatements() {
	for {
		stmt := p.simpleStatement()
		p.stmtLists.push(stmt)
		separated := p.accept(tSemicolon)
		if p.accept(tNewline) {
			return
		}
		if !separated {
			p.refusePython2(stmt)
			p.expected(tNewline.String())
		}
	}
}

// refusePython2 explains the failure after stmt if it began a print or exec statement.
func (p *parser) refusePython2(stmt Stmt) {
	if word := p.file.Text(stmt.Pos(), stmt.End()); (word == "print" || word == "exec") && p.tok.kind != tError {
		p.failAt(stmt.Pos(), "expected `(` after `%s`, found the statement form of Python 2", word)
	}
}

func (p *parser) simpleStatement() Stmt {
	start := p.pos()
	switch {
	case p.tok.kind == tName:
		if p.peek() == tName && p.atSoftKeyword("type") {
			return p.typeAlias()
		}
	case p.accept(tReturn):
		var value Expr
		if startsExpression[p.tok.kind] {
			value = p.starExpressions()
		}
		return p.returns.new(Return{p.since(start), value})
	case p.accept(tPass):
		return &Pass{p.since(start)}
	case p.accept(tBreak):
		return &Break{p.since(start)}
	case p.accept(tContinue):
		return &Continue{p.since(start)}
	case p.accept(tRaise):
		return p.raise(start)
	case p.accept(tAssert):
		test, msg := p.expression(), p.expressionAfter(tComma)
		return &Assert{p.since(start), test, msg}
	case p.accept(tDel):
		return p.delete(start)
	case p.accept(tImport):
		names := separated(p, func() *Alias { return p.alias(p.dottedName) })
		return &Import{p.since(start), names}
	case p.accept(tFrom):
		return p.importFrom(start)
	case p.accept(tGlobal):
		names := separated(p, p.identifier)
		return &Global{p.since(start), names}
	case p.accept(tNonlocal):
		names := separated(p, p.identifier)
		return &Nonlocal{p.since(start), names}
	case !startsExpression[p.tok.kind] && p.tok.kind != tYield:
		p.expected("a statement")
	}
	return p.assignmentOrExpression()
}

// separated parses one or more items with commas between them.
func separated[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(tComma) {
		items = append(items, item())
	}
	return items
}

// enclosed parses items up to and including the closer. A last comma is allowed.
func enclosed[T any](p *parser, closer kind, item func() T) []T {
	items := []T{item()}
	for !p.closes(closer, false) {
		items = append(items, item())
	}
	return items
}

func (p *parser) assignmentOrExpression() Stmt {
	start := p.pos()
	x := p.yieldOrStarExpressions()
	switch p.tok.kind {
	case tAssign:
		mark := p.exprLists.mark()
		for p.accept(tAssign) {
			p.exprLists.push(p.setContext(x, Store))
			x = p.yieldOrStarExpressions()
		}
		return p.assigns.new(Assign{p.since(start), p.exprLists.finish(mark), x})
	case tAugAssign:
		op := p.tok.op
		p.advance()
		p.setSingleTarget(x)
		value := p.yieldOrStarExpressions()
		return &AugAssign{p.since(start), x, op, value}
	case tColon:
		p.advance()
		stmt := &AnnAssign{Target: x, Annotation: p.expression()}
		p.setSingleTarget(x)
		if p.accept(tAssign) {
			stmt.Value = p.yieldOrStarExpressions()
		}
		_, isName := x.(*Name)
		stmt.Span, stmt.Simple = p.since(start), isName && x.Pos() == start
		return stmt
	}
	return p.exprStmts.new(ExprStmt{p.since(start), x})
}

func (p *parser) setSingleTarget(x Expr) {
	switch x.(type) {
	case *Tuple, *List, *Starred:
		p.failAt(x.Pos(), "expected a single target, found an unpacking")
	}
	p.setContext(x, Store)
}

func (p *parser) typeAlias() Stmt {
	start := p.pos()
	p.advance()
	name, params := p.name(Store), p.typeParams()
	p.expect(tAssign)
	value := p.expression()
	return &TypeAlias{p.since(start), name, params, value}
}

func (p *parser) raise(start token.Pos) Stmt {
	stmt := &Raise{Exc: p.optionalExpression()}
	if stmt.Exc != nil {
		stmt.Cause = p.expressionAfter(tFrom)
	}
	stmt.Span = p.since(start)
	return stmt
}

func (p *parser) delete(start token.Pos) Stmt {
	var targets []Expr
	for more := true; more; more = p.accept(tComma) && startsExpression[p.tok.kind] {
		targets = append(targets, p.setContext(p.target(), Del))
	}
	return &Delete{p.since(start), targets}
}

func (p *parser) importFrom(start token.Pos) Stmt {
	stmt := new(ImportFrom)
	for ; p.tok.kind == tDot || p.tok.kind == tEllipsis; p.advance() {
		stmt.Level += len(p.text())
	}
	if stmt.Level == 0 || p.tok.kind != tImport {
		stmt.Module = p.dottedName()
	}
	p.expect(tImport)
	alias := func() *Alias { return p.alias(p.identifier) }
	switch star := p.pos(); {
	case p.accept(tStar):
		stmt.Names = []*Alias{{Span: p.since(star), Name: "*"}}
	case p.accept(tLParen):
		stmt.Names = enclosed(p, tRParen, alias)
	default:
		stmt.Names = separated(p, alias)
	}
	stmt.Span = p.since(start)
	return stmt
}

func (p *parser) alias(name func() string) *Alias {
	start := p.pos()
	alias := &Alias{Name: name()}
	if p.accept(tAs) {
		alias.Asname = p.identifier()
	}
	alias.Span = p.since(start)
	return alias
}

func (p *parser) dottedName() string {
	first := p.identifier()
	if p.tok.kind != tDot {
		return first
	}
	name := append(make([]byte, 0, 64), first...)
	for p.accept(tDot) {
		name = append(append(name, '.'), p.identifier()...)
	}
	return string(name)
}
