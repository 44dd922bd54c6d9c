package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"kcheck/cmd/kcheck/internal/atomicfile"
	"kcheck/cmd/kcheck/internal/output"
)

// A progressLine names the running kernel on a terminal, and is silent elsewhere.
type progressLine struct {
	terminal io.Writer // or nil
	runs     int
	width    int // of the line that is showing
}

func newProgressLine(w io.Writer, wanted bool) *progressLine {
	if wanted && output.IsTerminal(w) && os.Getenv("TERM") != "dumb" {
		return &progressLine{terminal: w}
	}
	return &progressLine{}
}

func (p *progressLine) show(kernel string) {
	if p.runs++; p.terminal != nil {
		line := fmt.Sprintf("run %d: %.50s", p.runs, output.Printable(kernel))
		fmt.Fprintf(p.terminal, "\r%-*s", p.width, line)
		p.width = max(p.width, len(line))
	}
}

func (p *progressLine) clear() {
	if p.width > 0 {
		fmt.Fprintf(p.terminal, "\r%*s\r", p.width, "")
		p.width = 0
	}
}

// A ptxFolder saves each distinct module as KERNEL.ptx, KERNEL-2.ptx and so on.
type ptxFolder struct {
	path     string
	inputs   []string
	saved    map[string]bool // by text
	counts   map[string]int  // by name, as a file system that ignores case sees it
	refusals []string
	err      error // the first failure to write
}

func newPTXFolder(path string, inputs []string) (*ptxFolder, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, fmt.Errorf("--emit-ptx: %w", err)
	}
	return &ptxFolder{path: path, inputs: inputs, saved: map[string]bool{}, counts: map[string]int{}}, nil
}

func (f *ptxFolder) add(kernel, text string, refusal error) {
	if refusal != nil {
		f.refusals = append(f.refusals, fmt.Sprintf("no PTX for `%s`: %v", kernel, refusal))
		return
	} else if f.saved[text] {
		return
	}
	f.saved[text] = true
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, kernel)
	key := strings.ToLower(name)
	if f.counts[key]++; f.counts[key] > 1 {
		name += fmt.Sprintf("-%d", f.counts[key])
	}
	path := filepath.Join(f.path, name+".ptx")
	if err := refuseOverwrite("--emit-ptx", path, f.inputs); err != nil {
		f.err = cmp.Or(f.err, err)
		return
	}
	f.err = cmp.Or(f.err, atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}))
}

func (f *ptxFolder) finish(warn func(string)) error {
	for _, refusal := range f.refusals {
		warn(refusal)
	}
	return f.err
}
