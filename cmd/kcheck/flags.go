package main

import (
	"github.com/spf13/cobra"

	"kcheck/cmd/kcheck/internal/output"
)

// reportFlags are the flags of every command that reports findings. The zero
// value holds the defaults.
type reportFlags struct {
	format output.Format
}

func (f *reportFlags) register(cmd *cobra.Command) {
	cmd.Flags().Var(&f.format, "format", "output format")
}
