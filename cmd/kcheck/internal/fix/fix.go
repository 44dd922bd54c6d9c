// Package fix chooses the fixes that hold, by analysing the code that they make.
package fix

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"kcheck/cmd/kcheck/internal/baseline"
	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// An Outcome is an analysis with nothing filtered out.
type Outcome struct {
	*model.Report
	Source interface{ File(ir.Span) *pyparse.File }
}

// A Checker analyses the files at paths, with some files' contents replaced.
type Checker func(ctx context.Context, paths []string, overlay map[string][]byte) (Outcome, error)

// A Plan is a set of fixes that hold together.
type Plan struct {
	Fixes   map[*model.Finding]model.Fix
	Changes map[string]Change // by path
}

// A Request asks for fixes to some of the findings of an analysis.
type Request struct {
	Check    Checker
	Before   Outcome
	Wanted   []*model.Finding
	Editable func(path string) bool
	// Quick gives up on the remaining fixes after a few analyses of each file.
	Quick bool
}

// Choose returns the fixes for the wanted findings after which each is gone,
// nothing new is reported, and no more accesses are unknown. It edits only
// files that are editable. Where fixes collide it takes the first, so a second
// round may find more.
//
// Fixes are tried all at once, and a group that fails is halved. The usual
// cost is one more analysis of the files concerned.
func Choose(ctx context.Context, request Request) (Plan, error) {
	c := &chooser{Request: request, ctx: ctx, budget: math.MaxInt}
	var pending []candidate
	for _, finding := range c.Wanted {
		if next, ok := c.candidate(finding, finding.Fixes); ok {
			pending = append(pending, next)
		}
	}
	if c.Quick {
		// That is enough to single out a few failures, in one file or among many.
		c.budget = 8 + 4*len(c.concerned(pending))
	}
	if err := c.try(pending); err != nil {
		return Plan{}, err
	}
	plan := Plan{Fixes: map[*model.Finding]model.Fix{}, Changes: map[string]Change{}}
	for _, chosen := range c.accepted {
		plan.Fixes[chosen.finding] = chosen.fixes[0]
	}
	for file, edits := range editsByFile(c.accepted) {
		var change Change
		var err error
		if change.Before, err = file.Rewrite(nil); err != nil {
			return Plan{}, err
		}
		if change.After, err = file.Rewrite(edits); err != nil {
			return Plan{}, err
		}
		plan.Changes[file.Path] = change
	}
	return plan, nil
}

// A candidate is a finding's first fix that has not failed, and those after it.
type candidate struct {
	finding *model.Finding
	file    *pyparse.File
	fixes   []model.Fix
}

type chooser struct {
	Request
	ctx      context.Context
	budget   int // of files to analyse
	accepted []candidate
}

func (c *chooser) candidate(finding *model.Finding, fixes []model.Fix) (candidate, bool) {
	for i, fix := range fixes {
		if len(fix.Edits) == 0 {
			continue
		}
		if file := c.Before.Source.File(fix.Edits[0].Span); file != nil && c.Editable(file.Path) {
			return candidate{finding, file, fixes[i:]}, true
		}
	}
	return candidate{}, false
}

func (c *chooser) try(group []candidate) error {
	if len(group) == 0 || c.budget <= 0 {
		return nil
	}
	holds, err := c.holds(group)
	switch {
	case err != nil:
		return err
	case holds:
		c.accepted = append(c.accepted, group...)
	case len(group) > 1:
		if err := c.try(group[:len(group)/2]); err != nil {
			return err
		}
		return c.try(group[len(group)/2:])
	default:
		if next, ok := c.candidate(group[0].finding, group[0].fixes[1:]); ok {
			return c.try([]candidate{next})
		}
	}
	return nil
}

// concerned returns the files in which the findings of group lie.
func (c *chooser) concerned(group []candidate) map[string]bool {
	concerned := map[string]bool{}
	for _, member := range group {
		concerned[member.file.Path] = true
		for _, place := range append([]model.Related{{Location: member.finding.Location}}, member.finding.Related...) {
			if c.Editable(place.Path) {
				concerned[place.Path] = true
			}
		}
	}
	return concerned
}

// holds analyses the files that group concerns, with the accepted fixes made too.
func (c *chooser) holds(group []candidate) (bool, error) {
	all := slices.Concat(c.accepted, group)
	concerned := c.concerned(group)
	c.budget -= len(concerned)
	overlay := map[string][]byte{}
	for file, edits := range editsByFile(all) {
		var err error
		if overlay[file.Path], err = file.Rewrite(edits); err != nil {
			return false, nil // the edits collide, or the file's encoding cannot hold them
		}
	}
	after, err := c.Check(c.ctx, slices.Sorted(maps.Keys(concerned)), overlay)
	if err != nil {
		return false, err
	}
	return noMoreObstacles(c.Before, after, concerned) && c.onlyOthersRemain(after, all), nil
}

// onlyOthersRemain reports whether every fault in after was there before and has no fix among fixed.
func (c *chooser) onlyOthersRemain(after Outcome, fixed []candidate) bool {
	allowed := map[baseline.Identity]int{}
	c.Before.tally(allowed, +1, c.Before.Findings...)
	for _, member := range fixed {
		c.Before.tally(allowed, -1, member.finding)
	}
	after.tally(allowed, -1, after.Findings...)
	return !anyNegative(allowed)
}

func (o Outcome) tally(counts map[baseline.Identity]int, step int, findings ...*model.Finding) {
	for _, finding := range findings {
		if finding.Severity != model.Note {
			counts[baseline.Identify(finding, o.Source.File(finding.Span))] += step
		}
	}
}

// noMoreObstacles guards against a fault that is only out of sight.
func noMoreObstacles(before, after Outcome, paths map[string]bool) bool {
	type obstacle struct{ path, kind string }
	allowed := map[obstacle]int{}
	for step, outcome := range map[int]Outcome{+1: before, -1: after} {
		for _, failure := range outcome.Errors {
			allowed[obstacle{failure.Path, "error"}] += step
		}
		for _, site := range outcome.Verdicts {
			if file := outcome.Source.File(site.Span); site.Verdict == model.Undecided && file != nil && paths[file.Path] {
				allowed[obstacle{file.Path, "unknown"}] += step
			}
		}
	}
	return !anyNegative(allowed)
}

func anyNegative[K comparable](counts map[K]int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(counts)), func(n int) bool { return n < 0 })
}

// editsByFile orders each file's edits. Findings with one cause may share an edit.
func editsByFile(group []candidate) map[*pyparse.File][]pyparse.Edit {
	byFile := map[*pyparse.File][]pyparse.Edit{}
	taken := map[model.Edit][][]model.Edit{} // by a fix's first edit
	for _, member := range group {
		edits := member.fixes[0].Edits
		if slices.ContainsFunc(taken[edits[0]], func(earlier []model.Edit) bool { return slices.Equal(earlier, edits) }) {
			continue
		}
		taken[edits[0]] = append(taken[edits[0]], edits)
		for _, edit := range edits {
			byFile[member.file] = append(byFile[member.file], pyparse.Edit{Pos: edit.Span.Pos, End: edit.Span.End, NewText: edit.Text})
		}
	}
	for _, edits := range byFile {
		slices.SortStableFunc(edits, func(a, b pyparse.Edit) int { return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.End, b.End)) })
	}
	return byFile
}
