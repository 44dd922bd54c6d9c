package worker

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"kcheck/verify/internal/driver"
	"kcheck/verify/internal/gpu"
)

// startLimit is how long a driver may take to start. A cold one takes seconds.
const startLimit = time.Minute

// A StartError says why no GPU could be opened.
type StartError struct {
	Message string
	Absent  bool // the machine has no driver or no device, as opposed to a broken one
}

func (e *StartError) Error() string { return e.Message }

// A Client is the parent's side. It keeps one child, and replaces it after a
// death, a deadline or a driver error. It is not safe for concurrent use.
type Client struct {
	command []string
	ordinal int
	child   *child // nil when the next use must start one
	broken  error  // a failure to start, which is not tried again
}

type child struct {
	process *exec.Cmd
	encoder *gob.Encoder
	decoder *gob.Decoder
	stderr  bytes.Buffer
	device  *driver.Device // nil until the child has greeted
}

// Start runs command, which must call [Serve], and does not wait for it.
func Start(command []string, ordinal int) *Client {
	c := &Client{command: command, ordinal: ordinal}
	c.start()
	return c
}

func (c *Client) start() {
	started := &child{process: exec.Command(c.command[0], c.command[1:]...)}
	// One stream needs one hardware queue, and each costs start-up time.
	started.process.Env = append(os.Environ(), "CUDA_DEVICE_MAX_CONNECTIONS=1")
	started.process.Stderr = &started.stderr
	in, inErr := started.process.StdinPipe()
	out, outErr := started.process.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = started.process.Start()
	}
	if err != nil {
		c.broken = &StartError{Message: "cannot start the GPU process: " + err.Error()}
		return
	}
	started.encoder, started.decoder = gob.NewEncoder(in), gob.NewDecoder(out)
	_ = started.encoder.Encode(c.ordinal) // a death shows when the greeting is read
	c.child = started
}

// Device waits until the child has opened its GPU. The error is a
// [*StartError], or ctx's.
func (c *Client) Device(ctx context.Context) (driver.Device, error) {
	if c.child == nil && c.broken == nil {
		c.start()
	}
	if c.broken != nil {
		return driver.Device{}, c.broken
	}
	if c.child.device != nil {
		return *c.child.device, nil
	}
	limited, cancel := context.WithTimeoutCause(ctx, startLimit, errors.New("the CUDA driver did not start within a minute"))
	defer cancel()
	var hello greeting
	err := c.exchange(limited, func(to *child) error { return to.decoder.Decode(&hello) })
	switch {
	case ctx.Err() != nil:
		c.Close()
		return driver.Device{}, ctx.Err()
	case err != nil:
		c.broken = &StartError{Message: err.Error()}
	case hello.Err != "":
		c.Close()
		c.broken = &StartError{Message: hello.Err, Absent: hello.Absent}
	default:
		c.child.device = &hello.Device
	}
	return hello.Device, c.broken
}

// Execute runs a job. If ctx ends first, the child is killed.
func (c *Client) Execute(ctx context.Context, job *gpu.Job) (*gpu.Result, error) {
	if _, err := c.Device(ctx); err != nil {
		return nil, err
	}
	var answer reply
	err := c.exchange(ctx, func(to *child) error {
		if err := to.encoder.Encode(job); err != nil {
			return err
		}
		return to.decoder.Decode(&answer)
	})
	if err != nil {
		return nil, err
	}
	if answer.Spoilt {
		c.Close()
	}
	if answer.Err != "" {
		return nil, errors.New(answer.Err)
	}
	return answer.Result, nil
}

// exchange calls talk, and gives up the child if that fails or ctx ends.
func (c *Client) exchange(ctx context.Context, talk func(*child) error) error {
	current := c.child
	spare := context.AfterFunc(ctx, func() { _ = current.process.Process.Kill() })
	err := talk(current)
	if !spare() {
		c.Close()
		return context.Cause(ctx)
	}
	if err != nil {
		c.Close()
		return current.epitaph()
	}
	return nil
}

func (c *child) epitaph() error {
	how := c.process.ProcessState.String()
	if lastWords, _, _ := strings.Cut(strings.TrimSpace(c.stderr.String()), "\n"); lastWords != "" {
		how += ": " + lastWords
	}
	return fmt.Errorf("the GPU process died (%s)", how)
}

// Close ends the child, if there is one, and waits until it is gone.
func (c *Client) Close() {
	if c.child != nil {
		// Its exit status is either this kill or a death that is reported elsewhere.
		_ = c.child.process.Process.Kill()
		_ = c.child.process.Wait()
		c.child = nil
	}
}
