package pyparse

import (
	"fmt"
	"strings"
)

// A syntaxError is a fault at an offset of the source. The scanner and the
// parser panic with one, and catch turns that back into a value.
type syntaxError struct {
	offset int
	msg    string
}

func fail(offset int, format string, args ...any) {
	panic(&syntaxError{offset, fmt.Sprintf(format, args...)})
}

func catch(run func()) (err *syntaxError) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(*syntaxError); !ok {
				panic(r)
			}
		}
	}()
	run()
	return nil
}

// A region is a range of offsets.
type region struct{ start, end int }

// A scanner splits a script or one cell into lexemes, all before parsing
// starts, so that the parser can look ahead and back up for nothing.
type scanner struct {
	src string // the file's source, cut at the end of the code to scan
	pos int
	dialect

	lexemes  []lexeme
	budget   int // the most tokens allowed
	comments []region
	err      *syntaxError // what the tError lexeme stands for
	unclosed bool         // err is a bracket that is never closed

	lineStart int           // the index of the logical line's first lexeme
	margin    indentation   // of a cell's first line
	indents   []indentation // of the open blocks
	brackets  []int         // offsets of the open brackets
	filler    region        // a skipped magic that may be the only statement of a block
	sawTimed  bool          // a magic's argument was scanned as Python
}

// A dialect says how much of IPython's behaviour applies.
type dialect struct {
	cell      bool // the first line's indentation is ignored throughout
	skipTimed bool // %timeit and its like are skipped as other magics are
}

// scan fills s.lexemes, which end in tEOF or tError.
func (s *scanner) scan() {
	s.err = catch(func() {
		if i := strings.IndexByte(s.src[s.pos:], 0); i >= 0 {
			fail(s.pos+i, "found a NUL byte, which Python source cannot contain")
		}
		for s.beginLine() {
			s.logicalLine()
		}
	})
	if s.err != nil {
		s.emitLayout(tError)
		return
	}
	s.indentTo(indentation{})
	s.emitLayout(tEOF)
}

// at returns the byte at offset i, or 0 past the end.
func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.src)) {
		return s.src[i]
	}
	return 0
}

// emit adds a lexeme that runs from s.pos up to end, and moves past it.
func (s *scanner) emit(k kind, op Operator, end int) {
	s.lexemes = append(s.lexemes, lexeme{kind: k, op: op, start: int32(s.pos), end: int32(end)})
	s.pos = end
}

func (s *scanner) emitLayout(k kind) {
	s.lexemes = append(s.lexemes, lexeme{kind: k, start: int32(s.pos), end: s.last(1).end})
}

// last returns the nth lexeme from the end, or a tEOF if there are too few.
func (s *scanner) last(n int) lexeme {
	if n > len(s.lexemes) {
		return lexeme{}
	}
	return s.lexemes[len(s.lexemes)-n]
}

// lineEnd returns the offset of the first line end from i on.
func (s *scanner) lineEnd(i int) int {
	if n := strings.IndexByte(s.src[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(s.src)
}

// logicalLine scans up to the first line end outside brackets.
func (s *scanner) logicalLine() {
	for s.next() {
	}
	s.emitLayout(tNewline)
}

// tokens counts the lexemes and comments so far.
func (s *scanner) tokens() int { return len(s.lexemes) + len(s.comments) }

func (s *scanner) checkBudget() {
	if s.tokens() > s.budget {
		fail(s.pos, "the file has more than %d tokens, past the parser's limit", maxTokens)
	}
}

func (s *scanner) comment() {
	s.checkBudget()
	end := s.lineEnd(s.pos)
	s.comments = append(s.comments, region{s.pos, end})
	s.pos = end
}

// skipBlanks moves past spaces, comments, and line ends that do not end the
// logical line. It returns the byte at which it stops.
func (s *scanner) skipBlanks() byte {
	for {
		for s.at(s.pos) == ' ' {
			s.pos++
		}
		switch c := s.at(s.pos); c {
		case '\t', '\f':
			s.pos++
		case '#':
			s.comment()
		case '\\':
			s.checkContinuation(s.pos)
			s.pos += 2
		case '\n':
			if len(s.brackets) == 0 {
				return c
			}
			s.pos++
		default:
			return c
		}
	}
}

// next scans one token, or a whole f-string. It reports false at the end of the logical line.
func (s *scanner) next() bool {
	s.checkBudget()
	c := s.at(s.pos)
	if c == ' ' {
		s.pos++
		c = s.at(s.pos)
	}
	if c <= ' ' || c == '#' || c == '\\' {
		c = s.skipBlanks()
	}
	switch {
	case isDigit(c):
		s.number()
	case isWordByte[c]:
		s.word()
	case c == '\n' || c == 0:
		if len(s.brackets) > 0 {
			open := s.brackets[len(s.brackets)-1]
			s.unclosed = true
			fail(open, "`%c` is never closed", s.src[open])
		}
		return false
	default:
		s.punctuation(c)
	}
	return true
}

func (s *scanner) punctuation(c byte) {
	switch c {
	case '(':
		s.open(tLParen)
	case '[':
		s.open(tLBracket)
	case '{':
		s.open(tLBrace)
	case ')':
		s.close(tRParen, '(')
	case ']':
		s.close(tRBracket, '[')
	case '}':
		s.close(tRBrace, '{')
	case ',':
		s.emit(tComma, 0, s.pos+1)
	case ';':
		s.emit(tSemicolon, 0, s.pos+1)
	case '~':
		s.emit(tTilde, 0, s.pos+1)
	case '"', '\'':
		s.stringLiteral()
	case '.':
		switch {
		case isDigit(s.at(s.pos + 1)):
			s.number()
		case strings.HasPrefix(s.src[s.pos:], "..."):
			s.emit(tEllipsis, 0, s.pos+3)
		default:
			s.emit(tDot, 0, s.pos+1)
		}
	default:
		s.operator(c, s.at(s.pos+1))
	}
}

func (s *scanner) operator(c, next byte) {
	switch {
	case c == '=' && next == '=':
		s.emit(tComparison, Eq, s.pos+2)
	case c == '=':
		s.emit(tAssign, 0, s.pos+1)
	case c == ':' && next == '=':
		s.emit(tWalrus, 0, s.pos+2)
	case c == ':':
		s.emit(tColon, 0, s.pos+1)
	case c == '+':
		s.arithmetic(tPlus, Add)
	case c == '-' && next == '>':
		s.emit(tArrow, 0, s.pos+2)
	case c == '-':
		s.arithmetic(tMinus, Sub)
	case c == '*' && next == '*':
		s.arithmetic(tDoubleStar, Pow)
	case c == '*':
		s.arithmetic(tStar, Mult)
	case c == '/' && next == '/':
		s.arithmetic(tBinary, FloorDiv)
	case c == '/':
		s.arithmetic(tBinary, Div)
	case c == '<':
		s.angle(next, Lt, LtE, LShift)
	case c == '>':
		s.angle(next, Gt, GtE, RShift)
	case c == '!' && next == '=':
		s.emit(tComparison, NotEq, s.pos+2)
	case c == '@':
		s.arithmetic(tAt, MatMult)
	case c == '|':
		s.arithmetic(tBar, BitOr)
	case c == '&':
		s.arithmetic(tBinary, BitAnd)
	case c == '^':
		s.arithmetic(tBinary, BitXor)
	case s.inlineMagic(c):
	case c == '%':
		s.arithmetic(tBinary, Mod)
	default:
		s.badCharacter(s.pos)
	}
}

// arithmetic emits a binary operator, or its augmented assignment if `=` follows.
func (s *scanner) arithmetic(k kind, op Operator) {
	end := s.pos + len(operatorText[op])
	if s.at(end) == '=' {
		k, end = tAugAssign, end+1
	}
	s.emit(k, op, end)
}

func (s *scanner) angle(next byte, strict, orEqual, shift Operator) {
	switch next {
	case s.src[s.pos]:
		s.arithmetic(tBinary, shift)
	case '=':
		s.emit(tComparison, orEqual, s.pos+2)
	default:
		s.emit(tComparison, strict, s.pos+1)
	}
}

func (s *scanner) open(k kind) {
	if len(s.brackets) == maxBrackets {
		fail(s.pos, "brackets are nested more than %d deep, past Python's limit", maxBrackets)
	}
	s.brackets = append(s.brackets, s.pos)
	s.emit(k, 0, s.pos+1)
}

func (s *scanner) close(k kind, opener byte) {
	n := len(s.brackets) - 1
	if n < 0 {
		fail(s.pos, "found %s with no `%c` before it", k, opener)
	}
	if open := s.src[s.brackets[n]]; open != opener {
		fail(s.pos, "found %s while `%c` is still open", k, open)
	}
	s.brackets = s.brackets[:n]
	s.emit(k, 0, s.pos+1)
}
