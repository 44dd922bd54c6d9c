package analyzer

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/tools/go/analysis"

	"kcheck/analyzer/internal/host"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// A session is the state of one call of Check.
type session struct {
	ctx     context.Context
	options Options
	program *Program
	results map[*analysis.Analyzer]any

	host     *host.Result
	kernels  []*kernelResult
	findings []*model.Finding
}

// run runs a after the analyzers that it requires, each of them once.
func (s *session) run(a *analysis.Analyzer) error {
	if _, done := s.results[a]; done {
		return nil
	}
	pass := &analysis.Pass{
		Analyzer: a,
		Fset:     s.program.workspace.Fset,
		ResultOf: map[*analysis.Analyzer]any{Source: s.program},
		Report:   func(d analysis.Diagnostic) { s.record(a, d) },
	}
	for _, required := range a.Requires {
		if err := s.run(required); err != nil {
			return err
		}
		pass.ResultOf[required] = s.results[required]
	}
	result, err := a.Run(pass)
	if err != nil {
		return fmt.Errorf("%s: %w", a.Name, err)
	}
	s.results[a] = result
	return s.ctx.Err()
}

// record turns a diagnostic, whose Category is its severity, into a finding.
func (s *session) record(a *analysis.Analyzer, d analysis.Diagnostic) {
	name, _, _ := strings.Cut(a.Doc, "\n")
	f := &model.Finding{
		Rule: a.Name, Name: name, Severity: model.Warning, Message: d.Message,
		Location: s.program.Locate(ir.Span{Pos: d.Pos, End: d.End}),
	}
	if severity := model.Severity(d.Category); severity == model.Error || severity == model.Note {
		f.Severity = severity
	}
	for _, r := range d.Related {
		f.Related = append(f.Related, model.Related{Location: s.program.Locate(ir.Span{Pos: r.Pos, End: r.End}), Message: r.Message})
	}
	for _, suggested := range d.SuggestedFixes {
		fix := model.Fix{Message: suggested.Message}
		for _, edit := range suggested.TextEdits {
			fix.Edits = append(fix.Edits, model.Edit{Span: ir.Span{Pos: edit.Pos, End: edit.End}, Text: string(edit.NewText)})
		}
		f.Fixes = append(f.Fixes, fix)
	}
	s.findings = append(s.findings, f)
}

// Evidence is the part of a finding for which a diagnostic has no field.
type Evidence struct {
	Label   string   // a few words to print under the source
	Details []string // a sentence each
	Help    string
	Kernel  *model.Kernel
	Witness *model.Witness
	Fit     *model.Fit
}

// Report reports d, whose Category is its severity, along with its evidence.
func Report(pass *analysis.Pass, d analysis.Diagnostic, e Evidence) {
	pass.Report(d)
	findings := sessionOf(pass).findings
	f := findings[len(findings)-1]
	f.Label, f.Details, f.Help, f.Kernel, f.Witness, f.Fit = e.Label, e.Details, e.Help, e.Kernel, e.Witness, e.Fit
}

func sessionOf(pass *analysis.Pass) *session { return pass.ResultOf[Source].(*Program).session }
