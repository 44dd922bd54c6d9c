package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"kcheck/cmd/kcheck/internal/fix"
	"kcheck/cmd/kcheck/internal/output"
	"kcheck/internal/model"
)

// planFixes chooses one round of fixes for the faults that are shown.
func (a *analysis) planFixes(ctx context.Context, quick bool) (fix.Plan, error) {
	check := func(ctx context.Context, paths []string, changed map[string][]byte) (fix.Outcome, error) {
		overlay := maps.Clone(a.job.overlay)
		maps.Copy(overlay, changed)
		result, err := a.job.check(ctx, paths, overlay, false)
		if err != nil {
			return fix.Outcome{}, err
		}
		return fix.Outcome{Report: &result.Report, Source: result}, nil
	}
	return fix.Choose(ctx, fix.Request{
		Check: check, Before: fix.Outcome{Report: &a.unfiltered, Source: a.Result},
		Wanted: a.faults(), Editable: a.job.isGiven, Quick: quick,
	})
}

func (a *analysis) faults() []*model.Finding {
	return slices.DeleteFunc(slices.Clone(a.Findings), func(f *model.Finding) bool { return !isFault(f) })
}

// fixInMemory makes rounds of fixes until none holds, and returns the analysis
// of the result. It ends, because each round leaves fewer faults.
func (a *analysis) fixInMemory(ctx context.Context) (*analysis, map[string]fix.Change, error) {
	changes := map[string]fix.Change{}
	for limit := len(a.unfiltered.Findings); limit > 0; limit-- {
		plan, err := a.planFixes(ctx, false)
		if err != nil || len(plan.Fixes) == 0 {
			return a, changes, err
		}
		for path, change := range plan.Changes {
			if earlier, ok := changes[path]; ok {
				change.Before = earlier.Before
			}
			changes[path], a.job.overlay[path] = change, change.After
		}
		fixed := a.fixed + len(plan.Fixes)
		if a, err = a.job.analyze(ctx); err != nil {
			return nil, nil, err
		}
		a.fixed = fixed
	}
	return a, changes, nil
}

// applyFixes writes the fixed files, and reports what is left. Standard input
// is answered on standard output, so the report then goes to standard error.
func (a *analysis) applyFixes(cmd *cobra.Command) error {
	a, changes, err := a.fixInMemory(cmd.Context())
	if err != nil {
		return err
	}
	j := a.job
	var failures []model.FileError
	_, release := interruptible(cmd) // Ctrl-C must not leave a temporary file
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if path == j.stdin {
			continue
		}
		if err := changes[path].Write(path); err != nil {
			delete(j.overlay, path)
			failures = append(failures, model.FileError{Location: model.Location{Path: path}, Message: err.Error()})
		}
	}
	release()
	if failures != nil {
		if a, err = j.analyze(cmd.Context()); err != nil {
			return err
		}
		a.Errors = append(a.Errors, failures...)
	}
	if j.stdin != "" {
		if _, err := cmd.OutOrStdout().Write(j.overlay[j.stdin]); err != nil {
			return err
		}
		cmd.SetOut(cmd.ErrOrStderr())
	}
	return a.report(cmd)
}

// printDiff prints what applyFixes would change.
func (a *analysis) printDiff(cmd *cobra.Command) error {
	a, changes, err := a.fixInMemory(cmd.Context())
	if err != nil {
		return err
	}
	w := cmd.OutOrStdout()
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if err := output.WriteDiff(w, changes[path].Diff(path), a.job.flags.color.Enabled(w)); err != nil {
			return err
		}
	}
	a.reportErrors(cmd)
	left := len(a.faults())
	if a.fixed+left > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d would be fixed, %d would remain\n", a.fixed, left)
	}
	return a.status(a.fixed+left > 0)
}
