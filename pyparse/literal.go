package pyparse

import (
	"math/big"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// numberValue returns the value of a number that the scanner accepted at offset.
func numberValue(text string, offset int) any {
	if n, ok := smallInt(text); ok {
		return n
	}
	text = strings.ReplaceAll(text, "_", "")
	base := basePrefix(text)
	switch {
	case base != 10:
		text = text[2:]
	case lower(text[len(text)-1]) == 'j':
		return complex(0, floatValue(text[:len(text)-1]))
	case strings.ContainsAny(text, ".eE"):
		return floatValue(text)
	}
	// Only bases 2 and 16 convert in linear time.
	if (base == 10 || base == 8) && len(text) > maxIntDigits {
		fail(offset, "the integer has more than %d digits, past the parser's limit", maxIntDigits)
	}
	if n, err := strconv.ParseInt(text, base, 64); err == nil {
		return n
	}
	n, _ := new(big.Int).SetString(text, base)
	return n
}

// smallInt converts the commonest numbers: plain digits, too few to overflow.
func smallInt(text string) (n int64, ok bool) {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return 0, false
		}
		n = 10*n + int64(text[i]-'0')
	}
	return n, len(text) <= 18
}

func floatValue(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64) // Overflow gives infinity, as in Python.
	return f
}

// unescape returns the value of literal text from the string at offset.
func unescape(text string, o opening, offset int) string {
	isBytes, hasFields := o.flavor == 'b', o.flavor == 'f' || o.flavor == 't'
	if isBytes && !isASCII(text) {
		fail(offset, "a bytes literal can contain only ASCII characters")
	}
	if (o.raw || strings.IndexByte(text, '\\') < 0) && !(hasFields && strings.ContainsAny(text, "{}")) {
		return text
	}
	value := make([]byte, 0, len(text))
	for text != "" {
		c := text[0]
		switch text = text[1:]; {
		case c == '\\' && !o.raw && text != "":
			var ok bool
			if value, text, ok = appendEscape(value, text, isBytes); !ok {
				fail(offset, "the string has a malformed `\\%c` escape", text[0])
			}
		case hasFields && (c == '{' || c == '}'): // The scanner lets only doubled braces through.
			value, text = append(value, c), text[1:]
		default:
			value = append(value, c)
		}
	}
	return string(value)
}

// appendEscape decodes the escape whose backslash came just before text, and
// returns what follows it. An unknown escape keeps its backslash.
func appendEscape(value []byte, text string, isBytes bool) (_ []byte, rest string, ok bool) {
	const letters, meanings = `abfnrtv\'"`, "\a\b\f\n\r\t\v\\'\""
	c := text[0]
	if i := strings.IndexByte(letters, c); i >= 0 {
		return append(value, meanings[i]), text[1:], true
	}
	var r rune
	size := 0
	switch {
	case c == '\n':
		return value, text[1:], true
	case digitValue(c) < 8:
		for ; size < min(3, len(text)) && digitValue(text[size]) < 8; size++ {
			r = 8*r + rune(text[size]-'0')
		}
	case c == 'x':
		r, size = hexEscape(text, 2)
	case c == 'u' && !isBytes:
		r, size = hexEscape(text, 4)
	case c == 'U' && !isBytes:
		r, size = hexEscape(text, 8)
	case c == 'N' && !isBytes:
		if name, n := bracedName(text[1:]); n > 0 {
			r, size = namedRune(strings.ToUpper(name)), n+1
		}
	default:
		return append(value, '\\'), text, true
	}
	switch {
	case isBytes:
		value = append(value, byte(r))
	case utf16.IsSurrogate(r): // legal in a Python string, and refused by AppendRune
		value = append(value, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
	default:
		value = utf8.AppendRune(value, r)
	}
	return value, text[size:], size > 0
}

// hexEscape decodes a letter and the given number of digits. The size is 0 if they are malformed.
func hexEscape(text string, digits int) (r rune, size int) {
	if len(text) <= digits {
		return 0, 0
	}
	n, err := strconv.ParseUint(text[1:1+digits], 16, 32)
	if err != nil || n > unicode.MaxRune {
		return 0, 0
	}
	return rune(n), 1 + digits
}

// bracedName reads the `{NAME}` that text starts with. The size is 0 if there is none.
func bracedName(text string) (name string, size int) {
	if !strings.HasPrefix(text, "{") {
		return "", 0
	}
	end := 1
	for end < len(text) && (isLetter(text[end]) || isDigit(text[end]) || text[end] == ' ' || text[end] == '-') {
		end++
	}
	if end == 1 || !strings.HasPrefix(text[end:], "}") {
		return "", 0
	}
	return text[1:end], end + 1
}

// namedRune returns the character with a Unicode name. Go's table lacks most
// aliases, the Hangul syllables and the newest characters, so an unknown name
// gives U+FFFD and is no error.
func namedRune(name string) rune {
	if hex, ok := strings.CutPrefix(name, "CJK UNIFIED IDEOGRAPH-"); ok {
		if n, err := strconv.ParseUint(hex, 16, 20); err == nil {
			return rune(n)
		}
	}
	if r, ok := runesByName()[name]; ok {
		return r
	}
	return unicode.ReplacementChar
}

var runesByName = sync.OnceValue(func() map[string]rune {
	runes := map[string]rune{
		"NULL": 0, "BACKSPACE": '\b', "CHARACTER TABULATION": '\t', "TAB": '\t', "LINE FEED": '\n', "LF": '\n',
		"FORM FEED": '\f', "CARRIAGE RETURN": '\r', "CR": '\r', "ESCAPE": 0x1B, "ESC": 0x1B, "DELETE": 0x7F,
		"NBSP": 0xA0, "ZWNJ": 0x200C, "ZWJ": 0x200D, "BYTE ORDER MARK": 0xFEFF, "BOM": 0xFEFF,
	}
	for _, named := range [...]struct{ first, last rune }{{0, 0x1FFFF}, {0x2F800, 0x2FA1F}, {0xE0000, 0xE01EF}} {
		for r := named.first; r <= named.last; r++ {
			if name := runenames.Name(r); name != "" && name[0] != '<' {
				runes[name] = r
			}
		}
	}
	return runes
})
