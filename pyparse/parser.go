package pyparse

import (
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// A parser builds the trees of one file by recursive descent. Its methods are
// named for the productions of Python's grammar.
type parser struct {
	file   *File
	budget int // the tokens that the file may still have
	arena

	scanner *scanner
	index   int    // of tok in the scanner's lexemes
	tok     lexeme // the next token
	prevEnd int32  // the end of the token before

	depth     int          // of the node being parsed
	deepest   int          // the greatest depth in the left-leaning chain being parsed
	abandoned *syntaxError // why the last failed attempt failed
}

// scanners keeps the scanners' buffers from file to file.
var scanners = sync.Pool{New: func() any { return new(scanner) }}

// code parses a script or one cell, and adds its comments to the file.
func (p *parser) code(r region, d dialect) (body []Stmt, err *syntaxError) {
	s := scanners.Get().(*scanner)
	*s = scanner{
		src: p.file.Source[:r.end], pos: r.start, dialect: d, budget: p.budget,
		lexemes: s.lexemes[:0], comments: s.comments[:0], indents: s.indents[:0], brackets: s.brackets[:0],
	}
	defer func() {
		s.src = ""
		scanners.Put(s)
	}()
	s.scan()

	p.scanner, p.depth, p.deepest, p.abandoned = s, 0, 0, nil
	p.seek(0)
	if err = catch(func() { body = p.statements(tEOF) }); err == nil {
		p.budget -= s.tokens()
		p.keepComments()
		return body, nil
	}
	if s.sawTimed { // A magic with a faulty argument must not cost the code around it.
		d.skipTimed = true
		return p.code(r, d)
	}
	err = p.rootCause(err)
	if err.offset == r.end && strings.HasSuffix(s.src, "\n") {
		err.offset-- // What follows the last line end is no line, or is the next cell.
	}
	return nil, err
}

// rootCause picks the error that best explains why parsing stopped.
func (p *parser) rootCause(err *syntaxError) *syntaxError {
	if s := p.scanner; s.unclosed && s.err.offset <= err.offset {
		return s.err
	}
	if p.abandoned != nil && p.abandoned.offset > err.offset {
		return p.abandoned
	}
	return err
}

func (p *parser) keepComments() {
	f := p.file
	f.Comments = slices.Grow(f.Comments, len(p.scanner.comments))
	for _, c := range p.scanner.comments {
		f.Comments = append(f.Comments, Comment{f.span(c), f.Source[c.start:c.end]})
	}
}

func (p *parser) seek(index int) {
	p.index, p.tok = index, p.scanner.lexemes[index]
}

// advance consumes p.tok, whose kind the caller has checked, so it is never the last.
func (p *parser) advance() {
	p.prevEnd = p.tok.end
	p.seek(p.index + 1)
}

// peek returns the kind of the token after p.tok, which must not be the last.
func (p *parser) peek() kind { return p.scanner.lexemes[p.index+1].kind }

func (p *parser) accept(k kind) bool {
	if p.tok.kind != k {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(k kind) {
	if !p.accept(k) {
		p.expected(k.String())
	}
}

// expected fails at p.tok.
func (p *parser) expected(what string) {
	found := p.tok.kind.String()
	switch p.tok.kind {
	case tError:
		panic(p.scanner.err)
	case tEOF, tNewline, tIndent, tDedent, tString, tFStringStart:
	default:
		quoted := strconv.Quote(fmt.Sprintf("%.40s", p.text()))
		found = "`" + quoted[1:len(quoted)-1] + "`"
	}
	p.failAt(p.pos(), "expected %s, found %s", what, found)
}

func (p *parser) failAt(pos token.Pos, format string, args ...any) {
	fail(p.file.offset(pos), format, args...)
}

// attempt runs parse, and backs up if it fails. Attempts never nest, so parsing
// stays linear, and they start between statements, where no list of expressions is open.
func (p *parser) attempt(parse func()) bool {
	index, depth := p.index, p.depth
	if p.abandoned = catch(parse); p.abandoned == nil {
		return true
	}
	p.seek(index)
	p.depth, p.deepest = depth, depth
	return false
}

// pos returns the position of p.tok.
func (p *parser) pos() token.Pos { return p.file.From + token.Pos(p.tok.start) }

// since returns the span from start to the end of the last token consumed.
func (p *parser) since(start token.Pos) Span {
	return Span{start, p.file.From + token.Pos(p.prevEnd)}
}

// text returns the source of p.tok.
func (p *parser) text() string { return p.file.Source[p.tok.start:p.tok.end] }

func (p *parser) atSoftKeyword(word string) bool { return p.tok.kind == tName && p.text() == word }

func (p *parser) identifier() string {
	if p.tok.kind != tName {
		p.expected(tName.String())
	}
	name := p.text()
	if p.tok.wide {
		name = norm.NFKC.String(name)
	}
	p.advance()
	return name
}

// closes drives a loop over a bracketed list. It consumes the comma before any
// element but the first, and reports whether it then consumed the closer.
func (p *parser) closes(closer kind, first bool) bool {
	if !first && p.tok.kind != closer && !p.accept(tComma) {
		p.expected("`,` or " + closer.String())
	}
	return p.accept(closer)
}

// descend and ascend surround each recursion that brackets and indentation do not bound.
func (p *parser) descend() {
	if p.depth++; p.depth > p.deepest {
		p.deepen()
	}
}

func (p *parser) ascend() { p.depth-- }

// beginChain and endChain surround a loop that builds a left-leaning tree, as
// for a+b+c or a.b.c. Each link pushes all before it one level down: it calls deepen.
func (p *parser) beginChain() (outer int) {
	outer, p.deepest = p.deepest, p.depth
	return outer
}

func (p *parser) endChain(outer int) { p.deepest = max(p.deepest, outer) }

func (p *parser) deepen() {
	if p.deepest++; p.deepest > maxDepth {
		p.tooDeep()
	}
}

func (p *parser) tooDeep() {
	p.failAt(p.pos(), "the code is nested or chained more than %d deep, past the parser's limit", maxDepth)
}
