// Package hook runs the user's Python program with a hook in Numba, which
// hands over each kernel launch and waits until it has been checked.
//
// The two sides share a private temporary folder. The hook drops a file into
// its inbox and waits for the file to go. Unlike an inherited pipe, that serves
// any number of Python processes, however they were started.
package hook

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed python/*.py
var python embed.FS

// Limits bound the work that a program causes.
type Limits struct {
	Launches int   `json:"launches"` // for each kernel
	Repeats  int   `json:"repeats"`  // for each kernel, grid and set of shapes
	Bytes    int64 `json:"bytes"`    // of array contents, for each launch
}

const (
	pollInterval = 4 * time.Millisecond
	// beatInterval is how often the hook is shown that kcheck is alive.
	beatInterval = time.Second
)

// An ExitError is a program's own failure.
type ExitError struct{ *os.ProcessState }

func (e ExitError) Error() string { return "the program failed: " + e.String() }

// Run runs program, which must not have been started, and calls check for each
// launch, one at a time. If check fails or ctx ends, the program is stopped.
func Run(ctx context.Context, program *exec.Cmd, limits Limits, check func(*Message) error) error {
	folder, err := os.MkdirTemp("", "kcheck-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if folder, err = filepath.Abs(folder); err != nil {
		return err
	}
	if err := install(folder, limits); err != nil {
		return err
	}
	searchPath := folder
	if existing := os.Getenv("PYTHONPATH"); existing != "" {
		searchPath += string(os.PathListSeparator) + existing
	}
	program.Env = append(program.Environ(), "PYTHONPATH="+searchPath)
	if err := program.Start(); err != nil {
		return fmt.Errorf("cannot run the program: %w", err)
	}

	ended := make(chan struct{})
	var exit error
	go func() {
		exit = program.Wait()
		close(ended)
	}()
	go beat(filepath.Join(folder, "heartbeat"), ended)
	if err := serve(ctx, filepath.Join(folder, "inbox"), ended, check); err != nil {
		stop(program.Process, ended)
		return err
	}
	if failure, ok := errors.AsType[*exec.ExitError](exit); ok {
		return ExitError{failure.ProcessState}
	}
	return exit
}

func install(folder string, limits Limits) error {
	sources, err := fs.Sub(python, "python")
	if err != nil {
		return err
	}
	settings, err := json.Marshal(limits)
	return errors.Join(err,
		os.CopyFS(folder, sources),
		os.Mkdir(filepath.Join(folder, "inbox"), 0o700),
		os.WriteFile(filepath.Join(folder, "limits.json"), settings, 0o600),
		os.WriteFile(filepath.Join(folder, "heartbeat"), nil, 0o600))
}

func beat(path string, ended <-chan struct{}) {
	for ticks := time.Tick(beatInterval); ; {
		select {
		case now := <-ticks:
			_ = os.Chtimes(path, now, now) // at worst the hook stops waiting, and says so
		case <-ended:
			return
		}
	}
}

func serve(ctx context.Context, inbox string, ended <-chan struct{}, check func(*Message) error) error {
	for ticks := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ended:
			return ctx.Err()
		case <-ticks:
		}
		entries, err := os.ReadDir(inbox)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".launch") {
				if err := deliver(filepath.Join(inbox, entry.Name()), check); err != nil {
					return err
				}
			}
		}
	}
}

func deliver(path string, check func(*Message) error) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	message, err := parseMessage(data)
	if err != nil {
		return fmt.Errorf("the hook sent a malformed launch: %w", err)
	}
	if err := check(message); err != nil {
		return err
	}
	return os.Remove(path)
}

// stop lets the program tidy up, but not for ever. Ctrl-C at a terminal has
// reached it already, so it first gets time to act on that.
func stop(program *os.Process, ended <-chan struct{}) {
	for _, step := range []struct {
		grace  time.Duration
		signal os.Signal
	}{{500 * time.Millisecond, os.Interrupt}, {3 * time.Second, os.Kill}} {
		select {
		case <-ended:
			return
		case <-time.After(step.grace):
			_ = program.Signal(step.signal) // it may just have ended, and Windows has no Interrupt
		}
	}
	<-ended
}
