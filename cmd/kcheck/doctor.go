package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"kcheck/cmd/kcheck/internal/doctor"
	"kcheck/verify"
)

func newDoctorCommand() *cobra.Command {
	var (
		format  answerFormat
		timeout time.Duration
		isChild bool
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine's CUDA driver, GPUs, watchdog and JIT cache",
		Long: `Check this machine's CUDA driver, GPUs, watchdog and JIT cache, and run a tiny
kernel with the cache on and off. Each problem comes with the command that would
mend it; doctor runs none of them.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isChild {
				verify.Probe(doctor.Reporter(cmd.OutOrStdout()))
				return nil
			}
			return runDoctor(cmd, format, timeout)
		},
	}
	format.register(cmd)
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to wait for each answer from the driver")
	cmd.Flags().BoolVar(&isChild, "probe", false, "act as the process that tries the driver")
	cmd.Flag("probe").Hidden = true
	return cmd
}

func runDoctor(cmd *cobra.Command, format answerFormat, timeout time.Duration) error {
	if timeout <= 0 {
		return errors.New("--timeout must be positive")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	report, err := doctor.Examine(ctx, doctor.Child{Program: self, Args: []string{"doctor", "--probe"}, Timeout: timeout})
	if err != nil {
		return err
	}
	err = format.write(cmd.OutOrStdout(), report.Text(), struct {
		Version int `json:"version"`
		*doctor.Report
	}{answerVersion, report})
	if err == nil && !report.Healthy() {
		return exitFindings
	}
	return err
}
