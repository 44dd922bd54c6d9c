package pyparse

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode/utf8"
)

// An Edit replaces the source from Pos up to End. NewText ends its lines in "\n".
type Edit struct {
	Pos, End token.Pos
	NewText  string
}

// A splice is an edit by offsets. Rewrite carries splices outward through the
// layers that load removed: from Source to the original line ends, then to JSON.
type splice struct {
	region
	text string
}

// Rewrite returns the bytes of the file with the edits applied. All else is
// kept: the encoding, the byte order mark, the line ends and, in a notebook,
// every byte outside the edited text. Edits must not overlap or span cells;
// insertions at one position keep their order. Any error is an [*Error].
func (f *File) Rewrite(edits []Edit) ([]byte, error) {
	data, err := f.rewrite(edits)
	if err != nil {
		return nil, &Error{Path: f.Path, Msg: "cannot edit the file: " + err.Error()}
	}
	return data, nil
}

func (f *File) rewrite(edits []Edit) ([]byte, error) {
	splices, err := f.splices(edits)
	if err != nil {
		return nil, err
	}
	text, err := f.charset.decode(f.raw)
	if err != nil {
		return nil, err
	}
	if same, err := f.charset.encode(text); err != nil || string(same) != f.raw {
		return nil, fmt.Errorf("some of its bytes would not survive being written as %s", f.charset.name)
	}
	if f.isNotebook {
		splices, err = f.notebookSplices(text, splices)
	} else {
		splices = restoreLineEnds(text, splices)
	}
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	done := 0
	for _, s := range splices {
		out.WriteString(text[done:s.start])
		out.WriteString(s.text)
		done = s.end
	}
	out.WriteString(text[done:])
	return f.charset.encode(out.String())
}

// splices checks the edits and sorts them.
func (f *File) splices(edits []Edit) ([]splice, error) {
	splitsRune := func(offset int) bool { return offset < len(f.Source) && !utf8.RuneStart(f.Source[offset]) }
	splices := make([]splice, len(edits))
	for i, e := range edits {
		r := region{f.offset(e.Pos), f.offset(e.End)}
		if e.Pos < f.From || e.End < e.Pos || e.End > f.To || splitsRune(r.start) || splitsRune(r.end) {
			return nil, errors.New("an edit is not a range of its characters")
		}
		if !utf8.ValidString(e.NewText) {
			return nil, errors.New("an edit's text is not UTF-8")
		}
		splices[i] = splice{r, normalizeLineEnds(e.NewText)}
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i := 1; i < len(splices); i++ {
		if splices[i].start < splices[i-1].end {
			return nil, errors.New("two edits overlap")
		}
	}
	return splices, nil
}

// restoreLineEnds turns sorted splices of normalizeLineEnds(text) into splices of text.
func restoreLineEnds(text string, splices []splice) []splice {
	offset, normal := 0, 0
	convert := func(target int) int {
		for ; normal < target; normal++ {
			if strings.HasPrefix(text[offset:], "\r\n") {
				offset++
			}
			offset++
		}
		return offset
	}
	for i, s := range splices {
		r := region{convert(s.start), convert(s.end)}
		splices[i] = splice{r, strings.ReplaceAll(s.text, "\n", lineEndNear(text, r.start))}
	}
	return splices
}

// lineEndNear returns the line end of the line that holds offset, else of the one before.
func lineEndNear(text string, offset int) string {
	i := strings.IndexAny(text[offset:], "\r\n")
	if i >= 0 {
		i += offset
	} else if i = strings.LastIndexAny(text, "\r\n"); i < 0 {
		return "\n"
	}
	if strings.HasPrefix(text[i:], "\r\n") || strings.HasSuffix(text[:i+1], "\r\n") {
		return "\r\n"
	}
	return text[i : i+1]
}

// notebookSplices turns sorted splices of Source into splices of the JSON.
func (f *File) notebookSplices(json string, splices []splice) ([]splice, error) {
	var out []splice
	for len(splices) > 0 {
		c := f.cellAt(splices[0].start)
		if c == nil || len(c.pieces) == 0 {
			return nil, errors.New("an edit lies where the notebook has no source")
		}
		var own []splice
		for ; len(splices) > 0 && f.cellAt(splices[0].start) == c; splices = splices[1:] {
			if splices[0].end > c.end {
				return nil, errors.New("an edit spans two cells")
			}
			own = append(own, c.relative(splices[0]))
		}
		for _, s := range restoreLineEnds(c.text(json), own) {
			out = append(out, c.jsonSplice(json, s))
		}
	}
	return out, nil
}

// relative turns a splice of Source into one of the cell, which lacks the last "\n".
func (c *cell) relative(s splice) splice {
	if s.start == c.end {
		s.text = "\n" + s.text
	}
	if s.end == c.end {
		s.text = strings.TrimSuffix(s.text, "\n")
	}
	last := c.end - 1
	return splice{region{min(s.start, last) - c.start, min(s.end, last) - c.start}, s.text}
}

// jsonSplice turns a splice of the cell's text into one of the JSON. In an
// array of lines, each new line becomes an element.
func (c *cell) jsonSplice(json string, s splice) splice {
	r := region{c.jsonOffset(json, s.start), c.jsonOffset(json, s.end)}
	atEnd := r.end == c.pieces[len(c.pieces)-1].end
	var out strings.Builder
	for i, char := range s.text {
		switch {
		case char == '\n':
			out.WriteString(`\n`)
			if c.isList && !(atEnd && i == len(s.text)-1) {
				out.WriteString(c.separator(json))
			}
		case char == '\r':
			out.WriteString(`\r`)
		case char == '\t':
			out.WriteString(`\t`)
		case char == '"' || char == '\\':
			out.WriteString(`\` + string(char))
		case char < ' ':
			fmt.Fprintf(&out, `\u%04x`, char)
		default:
			out.WriteRune(char)
		}
	}
	return splice{r, out.String()}
}

// jsonOffset finds an offset of the cell's text in the JSON. Between two pieces it picks the second.
func (c *cell) jsonOffset(json string, offset int) int {
	for _, piece := range c.pieces {
		for i := piece.start; i < piece.end; {
			if offset <= 0 {
				return i
			}
			if json[i] == '\\' {
				r, size := jsonEscape(json[i:piece.end])
				i, offset = i+size, offset-utf8.RuneLen(r)
			} else {
				i, offset = i+1, offset-1
			}
		}
	}
	return c.pieces[len(c.pieces)-1].end
}

// separator returns what comes between two lines of the array, quotes included, in the notebook's own layout.
func (c *cell) separator(json string) string {
	if len(c.pieces) > 1 {
		return json[c.pieces[0].end:c.pieces[1].start]
	}
	start := c.pieces[0].start
	return `",` + json[strings.LastIndexByte(json[:start], '[')+1:start]
}
