package pyparse

import (
	"go/token"
	"sort"
	"strings"
)

// A joiner collects the parts of adjacent string literals, merging runs of text.
type joiner struct {
	parts []Expr
	text  []byte // of the run that is not yet in parts
	span  Span   // of that run; zero if there is none
}

func (j *joiner) addText(text string, span Span) {
	if !j.span.From.IsValid() {
		j.span.From = span.From
	}
	j.span.To = span.To
	j.text = append(j.text, text...)
}

// flush ends the run of text, and returns all the parts.
func (j *joiner) flush() []Expr {
	if len(j.text) > 0 {
		j.parts = append(j.parts, &Constant{j.span, string(j.text)})
	}
	j.text, j.span = j.text[:0], Span{}
	return j.parts
}

func isString(k kind) bool { return k == tString || k == tFStringStart }

// strings parses one or more adjacent string literals.
func (p *parser) strings() Expr {
	first := readOpening(p.text())
	if p.tok.kind == tString && first.flavor == 0 && !isString(p.peek()) {
		return p.constant(p.stringValue(first))
	}
	start, flavor := p.pos(), first.flavor
	var j joiner
	for isString(p.tok.kind) {
		o := readOpening(p.text())
		if (o.flavor == 'b') != (flavor == 'b') || (o.flavor == 't') != (flavor == 't') {
			p.failAt(p.pos(), "bytes and t-strings can be joined only to literals of their own kind")
		}
		if p.tok.kind == tString {
			p.addText(&j, p.stringValue(o))
			continue
		}
		flavor = o.flavor
		p.advance()
		p.fstringParts(&j, o, false)
		p.expect(tFStringEnd)
	}
	switch flavor {
	case 'f':
		return &JoinedStr{p.since(start), j.flush()}
	case 't':
		return &TemplateStr{p.since(start), j.flush()}
	case 'b':
		return &Constant{p.since(start), j.text}
	}
	return &Constant{p.since(start), string(j.text)}
}

// stringValue returns the value of the tString at p.tok.
func (p *parser) stringValue(o opening) string {
	text := p.text()
	return unescape(text[o.size:len(text)-len(o.quote)], o, int(p.tok.start))
}

// addText consumes p.tok as literal text with the given value.
func (p *parser) addText(j *joiner, value string) {
	start := p.pos()
	p.advance()
	j.addText(value, p.since(start))
}

// fstringParts parses the inside of an f-string, a t-string or a format specification.
func (p *parser) fstringParts(j *joiner, o opening, inSpec bool) {
	for {
		switch p.tok.kind {
		case tFStringText:
			if value := unescape(p.text(), o, int(p.tok.start)); value != "" {
				p.addText(j, value)
			} else {
				p.advance()
			}
		case tLBrace:
			p.replacementField(j, o, o.flavor == 't' && !inSpec)
		default:
			return
		}
	}
}

func (p *parser) replacementField(j *joiner, o opening, isTemplate bool) {
	start := p.pos()
	p.advance()
	field := FormattedValue{Value: p.yieldOrStarExpressions(), Conversion: -1}
	valueEnd := p.pos()
	echoed := p.accept(tAssign)
	if echoed {
		j.addText(p.withoutComments(start+1, p.pos()), Span{start + 1, p.pos()})
	}
	if p.accept(tBang) {
		field.Conversion = p.conversion()
	}
	if colon := p.pos(); p.accept(tColon) {
		var spec joiner
		p.fstringParts(&spec, o, true)
		field.FormatSpec = &JoinedStr{p.since(colon), spec.flush()}
	} else if echoed && field.Conversion < 0 {
		field.Conversion = 'r'
	}
	p.expect(tRBrace)
	field.Span = p.since(start)

	if !isTemplate {
		j.parts = append(j.flush(), &field)
		return
	}
	source := p.withoutComments(start+1, valueEnd)
	j.parts = append(j.flush(), &Interpolation{field.Span, field.Value, source, field.Conversion, field.FormatSpec})
}

func (p *parser) conversion() int {
	if p.tok.start != p.prevEnd || !p.atSoftKeyword("s") && !p.atSoftKeyword("r") && !p.atSoftKeyword("a") {
		p.expected("`s`, `r` or `a` directly after `!`")
	}
	return int(p.identifier()[0])
}

// withoutComments returns the source from pos up to end, less its comments.
func (p *parser) withoutComments(pos, end token.Pos) string {
	from, to := p.file.offset(pos), p.file.offset(end)
	comments := p.scanner.comments
	var text strings.Builder
	i := sort.Search(len(comments), func(i int) bool { return comments[i].start >= from })
	for ; i < len(comments) && comments[i].start < to; i++ {
		text.WriteString(p.file.Source[from:comments[i].start])
		from = comments[i].end
	}
	return text.String() + p.file.Source[from:to]
}
