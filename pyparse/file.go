package pyparse

import (
	"errors"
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

	tokens *token.File
	raw    []byte
	cells  []cell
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

// An Edit replaces the source from Pos up to End. NewText ends its lines in "\n".
type Edit struct {
	Pos, End token.Pos
	NewText  string
}

// MaxFileSize is the size in bytes of the largest file that is read. A
// notebook may be this large because of its outputs; the limit on code is lower.
const MaxFileSize = 256 << 20

type cell struct{ number, start int }

// Parse parses data, the contents of the file at path: a notebook if path ends
// in ".ipynb", else a script. Any error is an [*Error]. The result keeps data,
// which the caller must not change. Concurrent calls may share fset.
func Parse(fset *token.FileSet, path string, data []byte) (*File, error) {
	return nil, errors.ErrUnsupported
}

// Decode returns the text that [Parse] would give as [File.Source], at a small
// part of the cost. The result may share memory with data.
func Decode(path string, data []byte) (string, error) {
	return string(data), nil
}

// Rewrite returns the bytes of the file with the edits applied. All else is
// kept: the encoding, the byte order mark, the line ends and, in a notebook,
// every byte outside the edited text. Edits must not overlap or span cells.
func (f *File) Rewrite(edits []Edit) ([]byte, error) {
	return f.raw, errors.ErrUnsupported
}

// Text returns the source from pos up to end.
func (f *File) Text(pos, end token.Pos) string {
	from := f.offset(pos)
	return f.Source[from:max(from, f.offset(end))]
}

// Position converts pos to a cell, line and column.
func (f *File) Position(pos token.Pos) Position {
	offset := f.offset(pos)
	start := strings.LastIndexByte(f.Source[:offset], '\n') + 1
	p := Position{Line: f.lineAt(offset), Column: utf8.RuneCountInString(f.Source[start:offset]) + 1}
	if i := sort.Search(len(f.cells), func(i int) bool { return f.cells[i].start > offset }); i > 0 {
		p.Cell = f.cells[i-1].number
		p.Line -= f.lineAt(f.cells[i-1].start) - 1
	}
	return p
}

// Line returns the text of a line, numbered as in a [Position], without its
// line end. It reports false if the cell has no such line.
func (f *File) Line(cell, line int) (string, bool) {
	return "", false
}

// offset converts pos to an index into Source, clamped to the file.
func (f *File) offset(pos token.Pos) int {
	return int(min(max(pos, f.From), f.To) - f.From)
}

func (f *File) lineAt(offset int) int {
	return f.tokens.Line(f.From + token.Pos(offset))
}
