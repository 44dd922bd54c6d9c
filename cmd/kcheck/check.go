package main

import "github.com/spf13/cobra"

func newCheckCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Check files, notebooks and folders, without running them",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, paths []string) error {
			checked, err := analyze(cmd, &flags, paths)
			if err != nil {
				return err
			}
			return checked.report(cmd)
		},
	}
	flags.register(cmd)
	return cmd
}
