package pyparse

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// isWordByte holds for the bytes of names, taking all that are not ASCII on trust.
var isWordByte = func() (table [256]bool) {
	for c := range table {
		table[c] = isLetter(byte(c)) || isDigit(byte(c)) || c == '_' || c >= utf8.RuneSelf
	}
	return table
}()

func lower(c byte) byte    { return c | 0x20 }
func isLetter(c byte) bool { return lower(c)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }

// digitValue returns the value of a hexadecimal digit, or 16.
func digitValue(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case lower(c)-'a' < 6:
		return int(lower(c)-'a') + 10
	}
	return 16
}

// word scans a name, a keyword, or a string with a prefix.
func (s *scanner) word() {
	src, end := s.src, s.pos
	var bits byte
	for end < len(src) && isWordByte[src[end]] {
		bits |= src[end]
		end++
	}
	word := src[s.pos:end]
	switch c := s.at(end); {
	case bits >= utf8.RuneSelf:
		for i, r := range word {
			if !isNameRune(r, i == 0) {
				s.badCharacter(s.pos + i)
			}
		}
		s.emit(tName, 0, end)
		s.lexemes[len(s.lexemes)-1].wide = true
	case (c == '"' || c == '\'') && isStringPrefix(word):
		s.stringLiteral()
	default:
		s.emit(wordKind(word), 0, end)
	}
}

// isNameRune is Unicode's XID_Start if first is set, else XID_Continue: the ID
// property of r, and of all that r normalizes to.
func isNameRune(r rune, first bool) bool {
	if !hasIDProperty(r, first) {
		return false
	}
	for i, part := range norm.NFKC.String(string(r)) {
		if !hasIDProperty(part, first && i == 0) {
			return false
		}
	}
	return true
}

func hasIDProperty(r rune, first bool) bool {
	if r == '_' || unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start) {
		return !unicode.Is(unicode.Pattern_Syntax, r)
	}
	// The joiners and the katakana middle dots were added by Unicode 15.1, which Go's tables predate.
	return !first && (unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue) ||
		strings.ContainsRune("\u200c\u200d\u30fb\uff65", r))
}

func (s *scanner) badCharacter(offset int) {
	r, _ := utf8.DecodeRuneInString(s.src[offset:])
	fail(offset, "found the character %#U, which is not valid here", r)
}

func (s *scanner) number() {
	end := s.pos
	if base := basePrefix(s.src[end:]); base != 10 {
		if end += 2; s.at(end) == '_' {
			end++
		}
		if digitValue(s.at(end)) >= base {
			fail(s.pos, "expected a digit of base %d after `%s`", base, s.src[s.pos:end])
		}
		end = s.digits(end, base)
	} else {
		end = s.decimal()
	}
	if isWordByte[s.at(end)] && !startsWithKeyword(s.src[end:]) {
		if lower(s.at(end)) == 'l' && !isWordByte[s.at(end+1)] {
			fail(end, "found the `L` suffix of Python 2, which Python 3 does not have")
		}
		s.badCharacter(end)
	}
	s.emit(tNumber, 0, end)
}

// basePrefix returns the base that the start of a number selects.
func basePrefix(number string) int {
	if len(number) > 1 && number[0] == '0' {
		switch lower(number[1]) {
		case 'x':
			return 16
		case 'o':
			return 8
		case 'b':
			return 2
		}
	}
	return 10
}

// decimal returns the end of the integer, float or imaginary number at s.pos.
func (s *scanner) decimal() int {
	whole := s.digits(s.pos, 10)
	end := whole
	if s.at(end) == '.' {
		end = s.digits(end+1, 10)
	}
	if lower(s.at(end)) == 'e' {
		exponent := end + 1
		if c := s.at(exponent); c == '+' || c == '-' {
			exponent++
		}
		if isDigit(s.at(exponent)) {
			end = s.digits(exponent, 10)
		}
	}
	if lower(s.at(end)) == 'j' {
		end++
	}
	if end == whole && s.src[s.pos] == '0' && strings.TrimLeft(s.src[s.pos:end], "0_") != "" {
		fail(s.pos, "found an integer with a leading zero, as in Python 2; octal is written `0o17`")
	}
	return end
}

// digits returns the end of a run of digits from i, with single underscores between them.
func (s *scanner) digits(i, base int) int {
	for digitValue(s.at(i)) < base {
		if i++; s.at(i) == '_' && digitValue(s.at(i+1)) < base {
			i++
		}
	}
	return i
}

// startsWithKeyword recognizes the keywords that may touch a number, as in `1if x else 2`.
func startsWithKeyword(text string) bool {
	for _, k := range [...]kind{tAnd, tElse, tFor, tIf, tIn, tIs, tNot, tOr} {
		if strings.HasPrefix(text, spelling[k]) {
			return true
		}
	}
	return false
}

func isStringPrefix(word string) bool {
	switch len(word) {
	case 1:
		return strings.IndexByte("rubft", lower(word[0])) >= 0
	case 2:
		a, b := lower(word[0]), lower(word[1])
		if b == 'r' {
			a, b = b, a
		}
		return a == 'r' && strings.IndexByte("bft", b) >= 0
	}
	return false
}

// An opening is the prefix and the first quote of a string literal.
type opening struct {
	raw    bool
	flavor byte   // 'b', 'f', 't', or 0 for a plain string
	quote  string // one or three characters
	size   int
}

func readOpening(literal string) (o opening) {
	for ; isLetter(literal[o.size]); o.size++ {
		if c := lower(literal[o.size]); c == 'r' {
			o.raw = true
		} else if c != 'u' {
			o.flavor = c
		}
	}
	rest := literal[o.size:]
	o.quote = rest[:1]
	if len(rest) >= 3 && rest[1] == rest[0] && rest[2] == rest[0] {
		o.quote = rest[:3]
	}
	o.size += len(o.quote)
	return o
}

func (s *scanner) stringLiteral() {
	o := readOpening(s.src[s.pos:])
	if o.flavor == 'f' || o.flavor == 't' {
		s.fstring(o)
		return
	}
	body := s.pos + o.size
	for i := body; ; i++ {
		n := strings.IndexByte(s.src[i:], o.quote[0])
		if n < 0 {
			break
		}
		if i += n; isEscaped(s.src, i) || !strings.HasPrefix(s.src[i:], o.quote) {
			continue
		}
		if len(o.quote) == 1 && hasLineBreak(s.src[body:i]) {
			break
		}
		s.emit(tString, 0, i+len(o.quote))
		return
	}
	fail(s.pos, "the string is never closed")
}

// isEscaped reports whether an odd number of backslashes comes before text[i].
func isEscaped(text string, i int) bool {
	first := i
	for first > 0 && text[first-1] == '\\' {
		first--
	}
	return (i-first)%2 == 1
}

// hasLineBreak reports whether text has a line end that is not escaped.
func hasLineBreak(text string) bool {
	for {
		i := strings.IndexByte(text, '\n')
		if i < 0 || !isEscaped(text, i) {
			return i >= 0
		}
		text = text[i+1:]
	}
}

// fstring scans an f-string or a t-string as PEP 701 lays down: the tokens of
// its replacement fields are ordinary ones.
func (s *scanner) fstring(o opening) {
	start := s.pos
	s.emit(tFStringStart, 0, start+o.size)
	for {
		switch s.fstringText(o, false) {
		case '{':
			s.replacementField(o)
		case '}':
			fail(s.pos, "found a single `}` in an f-string; a brace is written `}}`")
		case o.quote[0]:
			s.emit(tFStringEnd, 0, s.pos+len(o.quote))
			return
		default:
			fail(start, "the string is never closed")
		}
	}
}

// fstringText scans literal text and returns the byte that ends it: a brace,
// the closing quote, a line end that the quotes do not allow, or 0.
func (s *scanner) fstringText(o opening, inSpec bool) byte {
	for i := s.pos; ; i++ {
		switch c := s.at(i); {
		case c == '\\':
			i = s.escapeEnd(i, o.raw) - 1
		case (c == '{' || c == '}') && !inSpec && s.at(i+1) == c:
			i++
		case c == '{', c == '}', c == 0, c == '\n' && len(o.quote) == 1,
			c == o.quote[0] && strings.HasPrefix(s.src[i:], o.quote):
			if i > s.pos {
				s.emit(tFStringText, 0, i)
			}
			return c
		}
	}
}

// escapeEnd returns the end of what a backslash hides from the f-string scanner.
func (s *scanner) escapeEnd(backslash int, raw bool) int {
	switch c := s.at(backslash + 1); {
	case c == '{' || c == '}' || c == 0:
		return backslash + 1
	case c == 'N' && !raw:
		if _, size := bracedName(s.src[backslash+2:]); size > 0 {
			return backslash + 2 + size
		}
	}
	return backslash + 2
}

func (s *scanner) replacementField(o opening) {
	s.open(tLBrace)
	for depth := len(s.brackets); len(s.brackets) >= depth; {
		switch c := s.skipBlanks(); {
		case len(s.brackets) == depth && c == '!' && s.at(s.pos+1) != '=':
			s.emit(tBang, 0, s.pos+1)
		case len(s.brackets) == depth && c == ':':
			s.emit(tColon, 0, s.pos+1)
			s.formatSpec(o)
		default:
			s.next()
		}
	}
}

// formatSpec scans up to the brace that closes the replacement field.
func (s *scanner) formatSpec(o opening) {
	for {
		switch s.fstringText(o, true) {
		case '{':
			s.replacementField(o)
		case '}':
			return
		default:
			fail(s.pos, "expected `}` after the format specification")
		}
	}
}
