package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kcheck/cmd/kcheck/internal/explain"
	"kcheck/cmd/kcheck/internal/output"
	"kcheck/internal/model"
	"kcheck/rules"
)

func newExplainCommand() *cobra.Command {
	var format answerFormat
	cmd := &cobra.Command{
		Use:   "explain [RULE | ERROR | LOG]",
		Short: "Explain a rule, a CUDA error, or the traceback of a failed run",
		Long: `Explain a rule, a CUDA error, or the traceback of a failed run. With no argument,
read a log from standard input, or list the rules if that is a terminal.`,
		Example: `  kcheck explain KC101
  kcheck explain 700
  kcheck explain cudaErrorLaunchFailure
  python app.py 2>&1 | kcheck explain`,
		ValidArgsFunction: func(*cobra.Command, []string, string) (codes []string, _ cobra.ShellCompDirective) {
			for _, rule := range rules.All() {
				codes = append(codes, cobra.CompletionWithDesc(rule.Code, rule.Name))
			}
			return codes, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return runExplain(cmd, format, strings.Join(args, " "))
		},
	}
	format.register(cmd)
	return cmd
}

func runExplain(cmd *cobra.Command, format answerFormat, what string) error {
	if what == "" && term.IsTerminal(int(os.Stdin.Fd())) {
		return format.write(cmd.OutOrStdout(), explain.RuleList(), struct {
			Version int             `json:"version"`
			Rules   []*explain.Rule `json:"rules"`
		}{answerVersion, explain.Rules()})
	}
	if rule := explain.FindRule(what); rule != nil {
		return format.write(cmd.OutOrStdout(), rule.Text(), struct {
			Version int `json:"version"`
			*explain.Rule
		}{answerVersion, rule})
	}
	explanation, err := explain.Subject(what, cmd.InOrStdin())
	if err != nil {
		return err
	}
	suspects := findSuspects(cmd, explanation)
	if format.isJSON() {
		return format.write(cmd.OutOrStdout(), "", struct {
			Version int `json:"version"`
			*explain.Explanation
			Checked  []string `json:"checked"`
			Findings any      `json:"findings"`
		}{answerVersion, explanation, suspects.files, output.JSONFindings(suspects.findings)})
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), explanation.Text()); err != nil {
		return err
	}
	return suspects.write(cmd.OutOrStdout(), explanation)
}

// suspects are the findings in a traceback's files that can cause its error.
type suspects struct {
	files    []string // that were checked
	findings []*model.Finding
	source   *analysis
}

// findSuspects checks the traceback's files. A failure to do so is only
// mentioned, since the explanation stands without them.
func findSuspects(cmd *cobra.Command, explanation *explain.Explanation) suspects {
	found := suspects{files: []string{}}
	files := explanation.Files()
	if len(files) == 0 || len(explanation.Rules) == 0 {
		return found
	}
	mention := func(problem string) {
		fmt.Fprintln(cmd.ErrOrStderr(), output.Printable("kcheck: could not check "+problem))
	}
	checked, err := analyze(cmd, &reportFlags{}, files)
	if err != nil {
		mention("the traceback's files: " + err.Error())
		return found
	}
	for _, failure := range checked.Errors {
		mention(failure.Path + ": " + failure.Message)
		files = slices.DeleteFunc(files, func(file string) bool { return file == failure.Path })
	}
	found.files, found.source = files, checked
	for _, finding := range checked.Findings {
		if slices.Contains(explanation.Rules, finding.Rule) {
			found.findings = append(found.findings, finding)
		}
	}
	return found
}

func (s suspects) write(w io.Writer, explanation *explain.Explanation) error {
	var err error
	switch {
	case len(s.findings) > 0:
		_, err = io.WriteString(w, "\nFound in the traceback's files, and able to cause this error:\n\n")
		err = errors.Join(err, output.WriteFindings(w, s.findings, s.source.outputOptions(w)))
	case len(s.files) > 0:
		_, err = fmt.Fprintf(w, "\nNo finding in %s can cause this error.\n", output.Printable(strings.Join(s.files, ", ")))
	case len(explanation.Frames) > 0 && len(explanation.Rules) > 0:
		_, err = io.WriteString(w, "\nThe traceback's files could not be checked here. Run `kcheck check` where they are.\n")
	}
	return err
}
