package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcheck/analyzer"
	"kcheck/cmd/kcheck/internal/baseline"
	"kcheck/cmd/kcheck/internal/selector"
	"kcheck/cmd/kcheck/internal/suppress"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// An analysis is a result as the user asked to see it: its findings are those
// that the settings, the suppressions and the baseline let through.
type analysis struct {
	*analyzer.Result
	job        *job
	unfiltered model.Report

	suppressions *suppress.Set
	inBaseline   func(baseline.Identity) bool
	fixes        map[*model.Finding]model.Fix // that were checked, and not made

	fixed, suppressed, baselined int
}

// analyze reads the settings, finds the files under paths and checks them.
func analyze(cmd *cobra.Command, flags *reportFlags, paths []string) (*analysis, error) {
	j, err := newJob(cmd, flags, paths)
	if err != nil {
		return nil, err
	}
	return j.analyze(cmd.Context())
}

func (j *job) analyze(ctx context.Context) (*analysis, error) {
	a, err := j.analyzeOnce(ctx, j.strict)
	if err == nil && !j.strict && len(a.unusedSuppressions()) > 0 {
		return j.analyzeOnce(ctx, true) // they may be there for notes
	}
	return a, err
}

func (j *job) analyzeOnce(ctx context.Context, withNotes bool) (*analysis, error) {
	result, err := j.check(ctx, j.paths, j.overlay, withNotes)
	if err != nil {
		return nil, err
	}
	a := &analysis{Result: result, job: j, unfiltered: result.Report, suppressions: suppress.NewSet(result)}
	if j.flags.baseline != "" {
		a.inBaseline = j.baseline.Matcher()
	}
	a.Errors = slices.Concat(j.unreadable, a.Errors)
	a.Findings = nil
	a.add(a.unfiltered.Findings...)
	if withNotes {
		a.add(a.verdictNotes()...)
	}
	return a, nil
}

// add adds those of the findings that the user has not silenced.
func (a *analysis) add(findings ...*model.Finding) {
	for _, f := range findings {
		suppressed := a.suppressions.Hides(f)
		switch {
		case !a.job.enabled(f.Rule, f.Path), f.Severity == model.Note && !a.job.settingsFor(f.Path).Strict:
		case suppressed:
			a.suppressed++
		case a.inBaseline != nil && f.Severity != model.Note && a.inBaseline(a.identify(f)):
			a.baselined++
		default:
			a.Findings = append(a.Findings, f)
		}
	}
}

func (a *analysis) identify(f *model.Finding) baseline.Identity {
	return baseline.Identify(f, a.File(f.Span))
}

// verdictNotes words the accesses that are neither proved nor flagged.
func (a *analysis) verdictNotes() []*model.Finding {
	var notes []*model.Finding
	for _, site := range a.Verdicts {
		var code, message string
		switch site.Verdict {
		case model.Assumed:
			code, message = selector.AssumedAccess, " is in range if "
		case model.Undecided:
			code, message = selector.UnknownAccess, " could not be checked: "
		default:
			continue
		}
		notes = append(notes, &model.Finding{
			Rule: code, Name: selector.Name(code), Severity: model.Note, Kernel: site.Kernel,
			Message: a.quote(site.Span) + message + site.Reason, Location: a.Locate(site.Span),
		})
	}
	return notes
}

// quote returns source text in backquotes, on one short line.
func (a *analysis) quote(span ir.Span) string {
	const longest = 80
	text := []rune(strings.Join(strings.Fields(a.File(span).Text(span.Pos, span.End)), " "))
	if len(text) > longest {
		text = append(text[:longest], '.', '.', '.')
	}
	return "`" + string(text) + "`"
}

// unusedSuppressions judges the comments of the files that were checked in full.
func (a *analysis) unusedSuppressions() []*model.Finding {
	var findings []*model.Finding
	isJudged := func(path, source string) bool {
		return suppress.MayHold(source) && a.job.isGiven(path) && !a.failed(path) && a.job.enabled(selector.UnusedIgnore, path)
	}
	for _, file := range a.Files(isJudged) {
		findings = append(findings, a.suppressions.Unused(file, func(code string) bool {
			return code != selector.UnusedIgnore && code != selector.BadIndexValue && a.job.enabled(code, file.Path)
		})...)
	}
	return findings
}

func (a *analysis) failed(path string) bool {
	return slices.ContainsFunc(a.Errors, func(e model.FileError) bool { return e.Path == path })
}
