// Package sourcetest stands in for the analyzer's result in tests.
package sourcetest

import (
	"go/token"
	"strings"
	"testing"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// A Source is one parsed file.
type Source struct{ Parsed *pyparse.File }

// Parse parses text as the file at path.
func Parse(t testing.TB, path, text string) Source {
	t.Helper()
	file, err := pyparse.Parse(token.NewFileSet(), path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Source{file}
}

// File returns the file.
func (s Source) File(ir.Span) *pyparse.File { return s.Parsed }

// Locate returns span as its user sees it.
func (s Source) Locate(span ir.Span) model.Location {
	from, to := s.Parsed.Position(span.Pos), s.Parsed.Position(span.End)
	return model.Location{
		Path: s.Parsed.Path, Cell: from.Cell, Span: span,
		Line: from.Line, Column: from.Column, EndLine: to.Line, EndColumn: to.Column,
	}
}

// Find returns each place that holds text.
func (s Source) Find(text string) []model.Location {
	var places []model.Location
	for offset := 0; ; {
		i := strings.Index(s.Parsed.Source[offset:], text)
		if i < 0 {
			return places
		}
		pos := s.Parsed.Pos() + token.Pos(offset+i)
		places, offset = append(places, s.Locate(ir.Span{Pos: pos, End: pos + token.Pos(len(text))})), offset+i+len(text)
	}
}
