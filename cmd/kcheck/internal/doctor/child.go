package doctor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"kcheck/internal/model"
)

// A Child says how to start a process that probes the driver. The driver
// reads its cache settings once, and can hang or crash, so each probe has a
// process of its own.
type Child struct {
	Program string
	Args    []string      // which make Program pass its probe to [Reporter]
	Timeout time.Duration // for each step of the probe
}

// Reporter returns the function through which a child reports on w.
func Reporter(w io.Writer) func(*model.Probe) {
	return func(probe *model.Probe) {
		_ = json.NewEncoder(w).Encode(probe) // if the parent has gone, nobody is left to tell
	}
}

// reapTimeout bounds the wait for a child to end. One that is stuck inside the
// kernel module cannot even be killed.
const reapTimeout = 2 * time.Second

// probe runs the child with one more environment variable. If the child hangs
// or dies, the step that it had reached is recorded as a failure.
func (c Child) probe(ctx context.Context, setting string) (*model.Probe, error) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	cmd := exec.CommandContext(ctx, c.Program, c.Args...)
	cmd.Env = append(os.Environ(), setting)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start a process to try the driver: %w", err)
	}
	last, hung := c.follow(ctx, stdout)
	interrupted := ctx.Err()
	if hung {
		kill()
	}
	ending := reap(cmd)
	switch {
	case interrupted != nil:
		return nil, interrupted
	case last == nil && hung:
		return nil, fmt.Errorf("the process that tries the driver did not start within %v", c.Timeout)
	case last == nil:
		return nil, fmt.Errorf("the process that tries the driver did not start: %v", ending)
	case last.Step != "" && hung:
		failStep(last, fmt.Sprintf("no answer within %v when trying to %s", c.Timeout, last.Step))
	case last.Step != "":
		failStep(last, fmt.Sprintf("the process died (%v) when trying to %s", ending, last.Step))
	}
	return last, nil
}

// follow returns the last report before the child ended or fell silent.
func (c Child) follow(ctx context.Context, stdout io.Reader) (last *model.Probe, hung bool) {
	reports := make(chan *model.Probe)
	go func() {
		defer close(reports)
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, 1<<20)
		for lines.Scan() {
			probe := new(model.Probe)
			if json.Unmarshal(lines.Bytes(), probe) != nil {
				continue // a library's own output
			}
			select {
			case reports <- probe:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case probe, open := <-reports:
			if !open {
				return last, false
			}
			last = probe
		case <-time.After(c.Timeout):
			return last, true
		case <-ctx.Done():
			return last, false
		}
	}
}

// reap waits for a child, and returns how it ended.
func reap(cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(reapTimeout):
		return errors.New("it would not end")
	}
}

// failStep blames the GPU whose trial had not ended, or else the driver.
func failStep(probe *model.Probe, message string) {
	failure := &model.DriverFailure{Message: message}
	for i := range probe.GPUs {
		if gpu := &probe.GPUs[i]; !gpu.Passed && gpu.Failure == nil {
			gpu.Failure = failure
			return
		}
	}
	probe.Failure = failure
}
