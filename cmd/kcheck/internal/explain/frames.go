package explain

import (
	"regexp"
	"strconv"
	"strings"
)

// A Frame is a line of the user's code that a log names.
type Frame struct {
	Path string `json:"path"`
	Line int    `json:"line"` // 0 where the log does not say
}

// framePatterns each capture a path, and then a line if the form has one.
var framePatterns = []func() *regexp.Regexp{
	// Python.
	lazyPattern(`File "(.+\.pyw?)", line (\d{1,9})`),
	// IPython 8 and later, and before.
	lazyPattern(`^File (.+\.pyw?):(\d{1,9})`),
	lazyPattern(`^((?:[/~]|[A-Za-z]:\\).*\.pyw?) in [\w<]`),
	// compute-sanitizer's device and host frames.
	lazyPattern(sanitizerMark + `.*? in (.+\.pyw?):(\d{1,9})`),
	// pytest and Rich.
	lazyPattern(`^(?:│ )?(\S.*\.pyw?):(\d{1,9})(?:: in | in |: ?$|: \w+Error$)`),
}

// frameIn returns the frame that line names.
func frameIn(line string) (Frame, bool) {
	if !strings.Contains(line, ".py") {
		return Frame{}, false
	}
	for _, pattern := range framePatterns {
		if match := pattern().FindStringSubmatch(line); match != nil {
			frame := Frame{Path: match[1]}
			if len(match) > 2 {
				frame.Line, _ = strconv.Atoi(match[2]) // nine digits always fit
			}
			return frame, true
		}
	}
	return Frame{}, false
}

// libraryPattern matches the files of the libraries that report CUDA errors
// or run tests. Other installed packages may hold the user's kernels.
var libraryPattern = lazyPattern(`(?:-packages/(?:numba|numba_cuda|cuda|cupy\w*|torch|jax\w*|numpy|_pytest|pluggy|IPython|ipykernel)|numba/cuda)/`)

var standardLibraryPattern = lazyPattern(`(?i)/lib(?:64)?/python\d[\d.]*t?/|/(?:python|anaconda|miniconda)\d*/lib/`)

// inLibrary reports whether the frame only passes on an error of other code.
func (f Frame) inLibrary() bool {
	path := strings.ReplaceAll(f.Path, `\`, "/")
	return libraryPattern().MatchString(path) ||
		standardLibraryPattern().MatchString(path) && !strings.Contains(path, "-packages/")
}

// listingPattern matches source that IPython or Rich lists with line numbers,
// or that pytest marks as the failing line.
var listingPattern = lazyPattern(`^(?: {2,}|-+> *|│ [ ❱]*)\d+ |^> {3,}`)

func indentation(line string) int {
	return len(line) - len(strings.TrimLeft(line, " "))
}
