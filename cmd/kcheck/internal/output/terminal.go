package output

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// A ColorMode says when to use colour. It can serve as a command-line flag.
// The zero value means "auto".
type ColorMode string

// ColorModes lists the modes.
var ColorModes = []string{"auto", "always", "never"}

func (m ColorMode) String() string { return string(m) }

// Type names the flag's value in help text.
func (ColorMode) Type() string { return "WHEN" }

// Set selects the mode with the given name.
func (m *ColorMode) Set(name string) error {
	if !slices.Contains(ColorModes, name) {
		return errors.New("the choices are " + strings.Join(ColorModes, ", "))
	}
	*m = ColorMode(name)
	return nil
}

// Enabled reports whether to colour what is written to w.
func (m ColorMode) Enabled(w io.Writer) bool {
	forced := func(name string) bool { return os.Getenv(name) != "" && os.Getenv(name) != "0" }
	switch {
	case m == "always" || m == "never":
		return m == "always"
	case os.Getenv("NO_COLOR") != "":
		return false
	case forced("FORCE_COLOR") || forced("CLICOLOR_FORCE"):
		return true
	}
	return IsTerminal(w) && os.Getenv("TERM") != "dumb" && enableEscapes(w.(*os.File))
}

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// WriteDiff writes a unified diff: exactly, for a program to apply, or as
// printable text if it is coloured or w is a terminal.
func WriteDiff(w io.Writer, diff string, color bool) error {
	if !color && !IsTerminal(w) {
		_, err := io.WriteString(w, diff)
		return err
	}
	styles := map[byte]style{'+': green, '-': red, '@': cyan}
	t := newTextWriter(w, Options{Color: color})
	for line := range strings.Lines(diff) {
		text := strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", strings.Repeat(" ", tabStop))
		t.line(styles[line[0]].of(text))
	}
	return t.Flush()
}
