package main

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"
)

// answerFormat is the --format of the commands whose output is not findings.
type answerFormat string

// answerVersion is the version of their JSON.
const answerVersion = 1

func (f *answerFormat) register(cmd *cobra.Command) {
	*f = "text"
	cmd.Flags().Var(f, "format", "output format: text or json")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f answerFormat) String() string { return string(f) }

func (answerFormat) Type() string { return "FORMAT" }

func (f *answerFormat) Set(name string) error {
	if name != "text" && name != "json" {
		return errors.New("the formats are text, json")
	}
	*f = answerFormat(name)
	return nil
}

func (f answerFormat) isJSON() bool { return f == "json" }

// write prints one of two forms of the same answer.
func (f answerFormat) write(w io.Writer, text string, data any) error {
	if !f.isJSON() {
		_, err := io.WriteString(w, text)
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(data)
}
