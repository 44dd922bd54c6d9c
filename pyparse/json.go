package pyparse

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A jsonReader walks a notebook's JSON. Unlike encoding/json it gives the
// offsets that Rewrite needs, and it passes over outputs at the speed of a byte
// search, checking only that their strings and brackets end. It panics as the scanner does.
type jsonReader struct {
	text string
	pos  int
}

// peek moves past white space and returns the next byte, or 0 at the end.
func (r *jsonReader) peek() byte {
	for ; r.pos < len(r.text); r.pos++ {
		if c := r.text[r.pos]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (r *jsonReader) accept(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.pos++
	return true
}

func (r *jsonReader) expect(c byte) {
	if !r.accept(c) {
		r.expected("`" + string(c) + "`")
	}
}

func (r *jsonReader) expected(what string) {
	if r.pos == len(r.text) {
		fail(r.pos, "expected %s, found the end of the file", what)
	}
	found, _ := utf8.DecodeRuneInString(r.text[r.pos:])
	fail(r.pos, "expected %s, found %q", what, found)
}

// sequence calls element for each element between the two brackets.
func (r *jsonReader) sequence(opener, closer byte, element func()) {
	r.expect(opener)
	if r.accept(closer) {
		return
	}
	for element(); r.accept(','); {
		element()
	}
	r.expect(closer)
}

func (r *jsonReader) array(element func()) { r.sequence('[', ']', element) }

// object calls member at the value of each key, and skips the values that it leaves unread.
func (r *jsonReader) object(member func(key string)) {
	r.sequence('{', '}', func() {
		key := r.quoted()
		r.expect(':')
		r.peek()
		value := r.pos
		if member(r.text[key.start:key.end]); r.pos == value {
			r.skip()
		}
	})
}

// lookup reads a value, and returns the string that it has under key, or "".
func (r *jsonReader) lookup(key string) (value string) {
	if r.peek() == '{' {
		r.object(func(k string) {
			if k == key {
				value = r.optionalString()
			}
		})
	}
	return value
}

// optionalString reads the next value only if it is a string.
func (r *jsonReader) optionalString() string {
	if r.peek() != '"' {
		return ""
	}
	return string(appendUnquoted(nil, r.text, r.quoted()))
}

// quoted reads a string and returns what lies between its quotes.
func (r *jsonReader) quoted() region {
	r.expect('"')
	for start := r.pos; ; {
		n := strings.IndexByte(r.text[r.pos:], '"')
		if n < 0 {
			r.pos = len(r.text)
			r.expected("the end of a string")
		}
		if r.pos += n + 1; !isEscaped(r.text, r.pos-1) {
			return region{start, r.pos - 1}
		}
	}
}

// skip passes over one value, without recursion.
func (r *jsonReader) skip() {
	for depth := 0; ; {
		switch c := r.peek(); {
		case c == '"':
			r.quoted()
		case c == '{' || c == '[':
			depth++
			r.pos++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
			r.pos++
		case depth > 0 && (c == ',' || c == ':'):
			r.pos++
		case isScalarByte(c):
			for r.pos < len(r.text) && isScalarByte(r.text[r.pos]) {
				r.pos++
			}
		default:
			r.expected("a value")
		}
		if depth == 0 {
			return
		}
	}
}

func isScalarByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '-' || c == '+' || c == '.'
}

// appendUnquoted appends the value of the string whose inside is text[in].
func appendUnquoted(value []byte, text string, in region) []byte {
	for i := in.start; ; {
		n := strings.IndexByte(text[i:in.end], '\\')
		if n < 0 {
			return append(value, text[i:in.end]...)
		}
		r, size := jsonEscape(text[i+n : in.end])
		if size == 0 {
			fail(i+n, "a string has a malformed escape")
		}
		value = utf8.AppendRune(append(value, text[i:i+n]...), r)
		i += n + size
	}
}

// jsonEscape decodes the escape that text starts with. The size is 0 if it is malformed.
func jsonEscape(text string) (r rune, size int) {
	const letters, meanings = `bfnrt\/"`, "\b\f\n\r\t\\/\""
	if i := strings.IndexByte(letters, text[1]); i >= 0 {
		return rune(meanings[i]), 2
	}
	if r, size = hexEscape(text[1:], 4); size == 0 || text[1] != 'u' {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if strings.HasPrefix(text[6:], `\u`) {
		low, _ := hexEscape(text[7:], 4)
		if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
			return r, 12
		}
	}
	return utf8.RuneError, 6
}
