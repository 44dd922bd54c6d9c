package pyparse

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// A charset is how a file's text is stored.
type charset struct {
	name  string
	bom   string
	codec encoding.Encoding // nil for UTF-8
}

// detectUnicode recognizes a byte order mark, or UTF-16 that has none. Anything else is UTF-8 to it.
func detectUnicode(raw string) charset {
	utf16 := func(order unicode.Endianness, bom string) charset {
		return charset{"UTF-16", bom, unicode.UTF16(order, unicode.IgnoreBOM)}
	}
	switch {
	case len(raw) < 2:
	case strings.HasPrefix(raw, "\xef\xbb\xbf"):
		return charset{name: "UTF-8", bom: raw[:3]}
	case strings.HasPrefix(raw, "\xff\xfe\x00\x00"):
		return charset{"UTF-32", raw[:4], utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}
	case strings.HasPrefix(raw, "\x00\x00\xfe\xff"):
		return charset{"UTF-32", raw[:4], utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}
	case raw[:2] == "\xff\xfe":
		return utf16(unicode.LittleEndian, raw[:2])
	case raw[:2] == "\xfe\xff":
		return utf16(unicode.BigEndian, raw[:2])
	case len(raw) < 4 || len(raw)%2 == 1:
	case raw[0] != 0 && raw[1] == 0 && raw[2] != 0 && raw[3] == 0:
		return utf16(unicode.LittleEndian, "")
	case raw[0] == 0 && raw[1] != 0 && raw[2] == 0 && raw[3] != 0:
		return utf16(unicode.BigEndian, "")
	}
	return charset{name: "UTF-8"}
}

// detectCharset also honours a script's coding cookie. A byte order mark
// overrules the cookie, which an editor leaves behind when it converts a file.
func detectCharset(raw string) (charset, error) {
	c := detectUnicode(raw)
	if c.bom != "" || c.codec != nil {
		return c, nil
	}
	name := codingCookie(raw)
	if name == "" {
		return c, nil
	}
	codec, known := lookupCodec(name)
	// Python has more codecs than we do, and nearly all of them extend ASCII.
	if !known && !isASCII(raw) {
		return c, fmt.Errorf("the encoding %.40q is not supported; save the file as UTF-8", name)
	}
	return charset{name: name, codec: codec}, nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// codingCookie returns the encoding that the first two lines declare (PEP 263), or "".
func codingCookie(raw string) string {
	for range 2 {
		raw = strings.TrimLeft(raw, " \t\f")
		if raw == "" || strings.IndexByte("#\r\n", raw[0]) < 0 {
			break
		}
		end := strings.IndexAny(raw, "\r\n")
		if end < 0 {
			end = len(raw)
		}
		if name := declaredCoding(raw[:end]); name != "" {
			return name
		}
		raw = strings.TrimPrefix(strings.TrimPrefix(raw[end:], "\r"), "\n")
	}
	return ""
}

func declaredCoding(comment string) string {
	for {
		_, rest, found := strings.Cut(comment, "coding")
		if !found || rest == "" {
			return ""
		}
		if comment = rest; rest[0] != ':' && rest[0] != '=' {
			continue
		}
		rest = strings.TrimLeft(rest[1:], " \t")
		end := 0
		for end < len(rest) && (isLetter(rest[end]) || isDigit(rest[end]) || strings.IndexByte("-_.", rest[end]) >= 0) {
			end++
		}
		if end > 0 {
			return rest[:end]
		}
	}
}

// decode returns raw as UTF-8 without the byte order mark. Other encodings
// give U+FFFD for bytes that they do not define; UTF-8 is passed on unchecked.
func (c charset) decode(raw string) (string, error) {
	raw = raw[len(c.bom):]
	if c.codec == nil {
		return raw, nil
	}
	return c.codec.NewDecoder().String(raw)
}

func (c charset) encode(text string) ([]byte, error) {
	if c.codec != nil {
		var err error
		if text, err = c.codec.NewEncoder().String(text); err != nil {
			return nil, errors.New("the text cannot be written in the file's encoding, " + c.name)
		}
	}
	return append([]byte(c.bom), text...), nil
}

// normalizeLineEnds turns CRLF and lone CR into LF.
func normalizeLineEnds(text string) string {
	if strings.IndexByte(text, '\r') < 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for {
		line, rest, found := strings.Cut(text, "\r")
		out.WriteString(line)
		if !found {
			return out.String()
		}
		out.WriteByte('\n')
		text = strings.TrimPrefix(rest, "\n")
	}
}

// invalidUTF8 returns the offset of the first byte that is not valid UTF-8, or -1.
func invalidUTF8(text string) int {
	if utf8.ValidString(text) {
		return -1
	}
	for i := 0; ; {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
}
