package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"kcheck/cmd/kcheck/internal/atomicfile"
	"kcheck/cmd/kcheck/internal/baseline"
	"kcheck/cmd/kcheck/internal/output"
	"kcheck/internal/model"
)

// report prints the analysis, and returns its exit status as an error.
func (a *analysis) report(cmd *cobra.Command) error {
	a.add(a.unusedSuppressions()...)
	slices.SortStableFunc(a.Findings, func(x, y *model.Finding) int {
		return cmp.Or(output.CompareLocations(x.Location, y.Location), cmp.Compare(x.Rule, y.Rule))
	})
	if a.job.flags.writeBaseline != "" {
		if err := a.writeBaseline(); err != nil {
			return err
		}
	}
	a.reportErrors(cmd)
	write := func(w io.Writer) error {
		options := a.outputOptions(w)
		options.Verified = cmd.Name() == "verify"
		return output.Write(w, &a.Report, options)
	}
	return cmp.Or(a.job.deliver(cmd, write), a.status(slices.ContainsFunc(a.Findings, isFault)))
}

// deliver hands write the place where the report is to go.
func (j *job) deliver(cmd *cobra.Command, write func(io.Writer) error) error {
	path := j.flags.outputFile
	switch {
	case path == "" || path == "-" || path == "/dev/stdout":
		return write(cmd.OutOrStdout())
	case path == os.DevNull:
		return nil
	}
	return atomicfile.Write(path, write)
}

func isFault(f *model.Finding) bool { return f.Severity != model.Note }

// reportErrors says on standard error what could not be checked.
func (a *analysis) reportErrors(cmd *cobra.Command) {
	slices.SortStableFunc(a.Errors, func(x, y model.FileError) int { return output.CompareLocations(x.Location, y.Location) })
	_ = output.WriteErrors(cmd.ErrOrStderr(), a.Errors) // there is nowhere left to complain
	if len(a.job.paths) == 0 && len(a.Errors) == 0 && !a.job.flags.forceExclude && !a.job.flags.noDefaultPath {
		fmt.Fprintln(cmd.ErrOrStderr(), "kcheck: found no Python files or notebooks")
	}
}

func (a *analysis) status(faulty bool) error {
	switch {
	case len(a.Errors) > 0:
		return exitFailure
	case faulty && !a.job.flags.exitZero:
		return exitFindings
	}
	return nil
}

// outputOptions says how to show the analysis on w.
func (a *analysis) outputOptions(w io.Writer) output.Options {
	return output.Options{
		Format: a.job.flags.format, Color: a.job.flags.color.Enabled(w), Version: currentVersion(),
		Source: a.Result, Cwd: a.job.cwd, Fixes: a.fixes,
		Fixed: a.fixed, Suppressed: a.suppressed, Baselined: a.baselined,
	}
}

// writeBaseline moves the faults from the report to the baseline.
func (a *analysis) writeBaseline() error {
	var accepted []baseline.Identity
	for _, f := range a.faults() {
		accepted = append(accepted, a.identify(f))
	}
	a.Findings, a.baselined = slices.DeleteFunc(a.Findings, isFault), len(accepted)
	return a.job.baseline.Save(slices.DeleteFunc(slices.Clone(a.job.paths), a.failed), accepted)
}
