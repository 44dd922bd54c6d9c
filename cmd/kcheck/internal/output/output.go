// Package output writes reports for people and for other programs.
package output

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// A Format is a way to write a report. It can serve as a command-line flag.
type Format int

// The formats.
const (
	Text Format = iota
	Concise
	JSON
	SARIF
	GitHub
	GitLab
)

// FormatNames lists the name of each [Format], in order.
var FormatNames = []string{"text", "concise", "json", "sarif", "github", "gitlab"}

func (f Format) String() string { return FormatNames[f] }

// Type names the flag's value in help text.
func (Format) Type() string { return "FORMAT" }

// Set selects the format with the given name.
func (f *Format) Set(name string) error {
	i := slices.Index(FormatNames, name)
	if i < 0 {
		return fmt.Errorf("the formats are %s", strings.Join(FormatNames, ", "))
	}
	*f = Format(i)
	return nil
}

// A Source gives the text that a report refers to.
type Source interface {
	File(ir.Span) *pyparse.File
}

// Options says how to write a report.
type Options struct {
	Format  Format
	Color   bool
	Version string // of kcheck
	Source  Source
}

// Write writes a whole report.
func Write(w io.Writer, report *model.Report, options Options) error {
	return WriteFindings(w, report.Findings, options)
}

// WriteFindings writes findings as text, with no summary.
func WriteFindings(w io.Writer, findings []*model.Finding, options Options) error {
	for _, f := range findings {
		if _, err := fmt.Fprintf(w, "%s:%d:%d: %s %s: %s\n", f.Path, f.Line, f.Column, f.Severity, f.Rule, f.Message); err != nil {
			return err
		}
	}
	return nil
}
