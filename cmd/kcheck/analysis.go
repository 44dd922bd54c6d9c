package main

import (
	"io"

	"github.com/spf13/cobra"

	"kcheck/analyzer"
	"kcheck/cmd/kcheck/internal/output"
	"kcheck/internal/model"
	"kcheck/rules"
)

// An analysis is a result as the user asked to see it: its findings are those
// that the settings, the suppressions and the baseline let through.
type analysis struct {
	*analyzer.Result
	flags *reportFlags
}

// analyze reads the settings, finds the files under paths and checks them.
func analyze(cmd *cobra.Command, flags *reportFlags, paths []string) (*analysis, error) {
	options := analyzer.Options{Paths: paths}
	for _, rule := range rules.All() {
		if rule.Analyzer != nil {
			options.Rules = append(options.Rules, rule.Analyzer)
		}
	}
	result, err := analyzer.Check(cmd.Context(), options)
	if err != nil {
		return nil, err
	}
	return &analysis{Result: result, flags: flags}, nil
}

// add adds those of the findings that the user has not silenced.
func (a *analysis) add(findings ...*model.Finding) {
	a.Findings = append(a.Findings, findings...)
}

// outputOptions says how to show the analysis on w.
func (a *analysis) outputOptions(w io.Writer) output.Options {
	return output.Options{Format: a.flags.format, Version: currentVersion(), Source: a.Result}
}

// report prints the analysis, and returns its exit status as an error.
func (a *analysis) report(cmd *cobra.Command) error {
	if err := output.Write(cmd.OutOrStdout(), &a.Report, a.outputOptions(cmd.OutOrStdout())); err != nil {
		return err
	}
	if len(a.Errors) > 0 {
		return exitFailure
	}
	for _, finding := range a.Findings {
		if finding.Severity != model.Note {
			return exitFindings
		}
	}
	return nil
}
