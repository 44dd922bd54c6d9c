package pyparse

import (
	"fmt"
	"go/token"
	"path/filepath"
	"strings"
	"unsafe"
)

// Parse parses data, the contents of the file at path: a notebook if path ends
// in ".ipynb", else a script. Any error is an [*Error]. The result keeps data,
// which the caller must not change. Concurrent calls may share fset.
//
// Parse is more lenient than CPython in that a byte order mark overrules a
// coding cookie, UTF-16 and UTF-32 are read, an unknown encoding is no fault in
// an ASCII file, and an unknown name in a \N escape gives U+FFFD.
func Parse(fset *token.FileSet, path string, data []byte) (*File, error) {
	f := &File{Path: path}
	var err error
	if f.Source, f.storage, err = load(path, data); err != nil {
		return nil, err
	}
	if len(f.Source) > maxSourceSize {
		return nil, tooLarge(path, "code", maxSourceSize)
	}
	f.register(fset)

	p := &parser{file: f, budget: maxTokens}
	if f.isNotebook {
		for _, c := range f.cells {
			p.cell(c.region)
		}
		return f, nil
	}
	var syntax *syntaxError
	if f.Body, syntax = p.code(region{0, len(f.Source)}, dialect{}); syntax != nil {
		return nil, f.locate(syntax)
	}
	return f, nil
}

// Decode returns the text that [Parse] would give as [File.Source], at a small
// part of the cost. The result may share memory with data.
//
// With an error, which is an [*Error], it returns data itself as the text, so
// that a search for ASCII words can still tell whether the file matters.
func Decode(path string, data []byte) (string, error) {
	source, _, err := load(path, data)
	return source, err
}

// A storage records how a file's source is kept on disk.
type storage struct {
	raw        string
	charset    charset
	isNotebook bool
	cells      []cell // the code cells
}

// load extracts the source from a file's bytes. On failure it gives the bytes as the source.
func load(path string, data []byte) (source string, s storage, err error) {
	s.raw = unsafe.String(unsafe.SliceData(data), len(data))
	s.isNotebook = strings.EqualFold(filepath.Ext(path), ".ipynb")
	if len(data) > MaxFileSize {
		return s.raw, s, tooLarge(path, "file", MaxFileSize)
	}
	if s.isNotebook {
		s.charset = detectUnicode(s.raw)
	} else {
		s.charset, err = detectCharset(s.raw)
	}
	if err == nil {
		source, err = s.charset.decode(s.raw)
	}
	if err == nil && s.isNotebook {
		source, s.cells, err = readNotebook(source)
	}
	if err != nil {
		return s.raw, s, &Error{Path: path, Msg: err.Error()}
	}
	source = normalizeLineEnds(source)
	if i := invalidUTF8(source); i >= 0 {
		f := File{Span: Span{0, token.Pos(i)}, Path: path, Source: source, storage: s, lines: lineStarts(source[:i])}
		msg := fmt.Sprintf("byte %#x is not valid UTF-8; save the file as UTF-8", source[i])
		if !s.isNotebook {
			msg += ", or declare its encoding, as in `# coding: latin-1`"
		}
		return s.raw, s, f.locate(&syntaxError{i, msg})
	}
	return source, s, nil
}

func tooLarge(path, what string, limit int) error {
	return &Error{Path: path, Msg: fmt.Sprintf("the %s is larger than %d MiB, past the parser's limit", what, limit>>20)}
}

// register gives the file its range of positions in fset.
func (f *File) register(fset *token.FileSet) {
	entry := fset.AddFile(f.Path, -1, len(f.Source))
	f.Span = Span{entry.Pos(0), entry.Pos(len(f.Source))}
	f.lines = lineStarts(f.Source)
	// go/token has no line after the last line end.
	entry.SetLines(f.lines[:f.lineAt(len(f.Source)-1)+1])
}

func lineStarts(text string) []int {
	starts := make([]int, 1, strings.Count(text, "\n")+1)
	for offset := 0; len(starts) < cap(starts); {
		offset += strings.IndexByte(text[offset:], '\n') + 1
		starts = append(starts, offset)
	}
	return starts
}

// cell adds a notebook cell to the file: to its Body, its Modules or its CellErrors.
func (p *parser) cell(r region) {
	f := p.file
	text := f.Source[r.start:r.end]
	magic, rest, found := foreignMagic(text)
	if !found {
		body, err := p.code(r, dialect{cell: true})
		f.Body = append(f.Body, body...)
		if err != nil && !isAutomagic(text) {
			f.CellErrors = append(f.CellErrors, f.locate(err))
		}
		return
	}
	module := writtenModule(magic)
	if module == nil {
		return
	}
	r.start = r.end - len(rest)
	body, err := p.code(r, dialect{cell: true})
	if err != nil {
		f.CellErrors = append(f.CellErrors, f.locate(err))
		return
	}
	module.Span, module.Body = f.span(r), body
	f.Modules = append(f.Modules, module)
}
