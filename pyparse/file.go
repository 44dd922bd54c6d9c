package pyparse

import (
	"fmt"
	"go/token"
	"sort"
	"strings"
	"unicode/utf8"
)

// A File is a parsed script or notebook. Its methods are safe for concurrent use.
type File struct {
	Span // all of Source

	Path string

	// Source is the text as UTF-8, without a byte order mark, and with every
	// line ending in "\n" whatever it ended in on disk. For a notebook it is
	// the code cells in order, each followed by "\n".
	Source string

	Body     []Stmt    // for a notebook, the statements of all cells in order
	Comments []Comment // in source order

	Modules    []*Module // the notebook's %%writefile cells, which are not in Body
	CellErrors []*Error  // one for each notebook cell that was left out because it does not parse

	storage
	lines []int // the offset in Source of each line
}

// A Module is a notebook cell that writes a Python file with %%writefile.
type Module struct {
	Span
	Name   string // the path as written, such as "kernels.py"
	Append bool   // the cell adds to the file (-a)
	Body   []Stmt
}

// A Position is a place in a file as its author sees it.
type Position struct {
	Cell   int // from 1, counting cells of every type; 0 in a script
	Line   int // from 1, within the cell
	Column int // from 1, in code points
}

// An Error says why a file or a cell cannot be parsed.
type Error struct {
	Path     string
	Position // zero if the fault has no one place
	Msg      string
}

// Error returns the path, the position if there is one, and the message.
func (e *Error) Error() string {
	where := e.Path
	if e.Cell > 0 {
		where += fmt.Sprintf(":cell %d", e.Cell)
	}
	if e.Line > 0 {
		where += fmt.Sprintf(":%d:%d", e.Line, e.Column)
	}
	return where + ": " + e.Msg
}

// Text returns the source from pos up to end.
func (f *File) Text(pos, end token.Pos) string {
	from := f.offset(pos)
	return f.Source[from:max(from, f.offset(end))]
}

// Position converts pos to a cell, line and column.
func (f *File) Position(pos token.Pos) Position {
	offset := f.offset(pos)
	line := f.lineAt(offset)
	p := Position{Line: line + 1, Column: utf8.RuneCountInString(f.Source[f.lines[line]:offset]) + 1}
	if c := f.cellAt(offset); c != nil {
		p.Cell = c.number
		p.Line -= f.lineAt(c.start)
	}
	return p
}

// Line returns the text of a line, numbered as in a [Position], without its
// line end. It reports false if the cell has no such line.
func (f *File) Line(cell, line int) (string, bool) {
	within := region{0, len(f.Source)}
	if cell != 0 || f.isNotebook {
		i := sort.Search(len(f.cells), func(i int) bool { return f.cells[i].number >= cell })
		if i == len(f.cells) || f.cells[i].number != cell {
			return "", false
		}
		within = f.cells[i].region
	}
	first := f.lineAt(within.start)
	if line < 1 || line > len(f.lines)-first || f.lines[first+line-1] >= within.end {
		return "", false
	}
	text, _, _ := strings.Cut(f.Source[f.lines[first+line-1]:], "\n")
	return text, true
}

// offset converts pos to an index into Source, clamped to the file.
func (f *File) offset(pos token.Pos) int {
	return int(min(max(pos, f.From), f.To) - f.From)
}

func (f *File) span(r region) Span {
	return Span{f.From + token.Pos(r.start), f.From + token.Pos(r.end)}
}

// lineAt returns the index in f.lines of the line that holds offset.
func (f *File) lineAt(offset int) int { return sort.SearchInts(f.lines, offset+1) - 1 }

// cellAt returns the cell that holds offset, or nil in a script.
func (f *File) cellAt(offset int) *cell {
	if i := sort.Search(len(f.cells), func(i int) bool { return f.cells[i].start > offset }); i > 0 {
		return &f.cells[i-1]
	}
	return nil
}

// locate gives a syntax error its path and position.
func (f *File) locate(err *syntaxError) *Error {
	return &Error{f.Path, f.Position(f.From + token.Pos(err.offset)), err.msg}
}
