package names

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"kcheck/pyparse"
)

// A source is a file that may not have been read yet.
type source struct {
	path  string // as shown to the user
	abs   string
	given bool

	decodeOnce sync.Once
	text       string

	importsOnce sync.Once
	imports     []string // every word of its import statements

	parseOnce sync.Once
	file      *pyparse.File
	modules   []*Module // the file's own, then those that it writes
	err       error
}

func (p *Project) source(abs string) *source {
	return p.sources.get(abs, func() *source { return &source{path: abs, abs: abs} })
}

func (p *Project) read(abs string) ([]byte, error) {
	if data, ok := p.overlay[abs]; ok {
		return data, nil
	}
	// Opening a FIFO would block, so the kind of file is tested first.
	info, err := os.Stat(abs)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > pyparse.MaxFileSize:
		return nil, fmt.Errorf("larger than %d MiB", pyparse.MaxFileSize>>20)
	}
	file, err := os.Open(abs)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, pyparse.MaxFileSize+1))
	return data.Bytes(), err
}

// decode returns the file's code for searching. If it cannot be decoded, its
// bytes still tell whether that is worth an error.
func (s *source) decode(data []byte) string {
	s.decodeOnce.Do(func() {
		var err error
		if s.text, err = pyparse.Decode(s.path, data); err != nil {
			s.text = string(data)
		}
	})
	return s.text
}

// text returns the code of a file, or "" if it cannot be read.
func (p *Project) text(s *source) string {
	if s.given {
		return s.decode(nil) // Load has decoded it
	}
	data, _ := p.read(s.abs)
	return s.decode(data)
}

// parse fills in the file's tree or its error. It reads the file if data is nil.
func (p *Project) parse(s *source, data []byte) {
	s.parseOnce.Do(func() {
		if data == nil {
			if data, s.err = p.read(s.abs); s.err != nil {
				return
			}
		}
		if s.file, s.err = pyparse.Parse(p.Fset, p.shown(s), data); s.err != nil {
			s.file = nil
			return
		}
		s.modules = modulesOf(s)
		p.parsed.Store(p.Fset.File(s.file.Pos()), s)
	})
}

// shown spells a file's path the way the user spelled the others.
func (p *Project) shown(s *source) string {
	if !s.given && p.relative {
		if path, err := filepath.Rel(p.workDir, s.abs); err == nil {
			return path
		}
	}
	return s.path
}

// mentionsCUDA reports whether text may use Numba CUDA, perhaps by way of a
// module that re-exports it.
func mentionsCUDA(text string) bool {
	if !strings.Contains(text, "cuda") {
		return false
	}
	for _, mark := range []string{"numba", "cuda.jit", "cuda.grid", "cuda.threadIdx", "cuda.blockIdx", "cuda.to_device", "cuda.device_array"} {
		if strings.Contains(text, mark) {
			return true
		}
	}
	return false
}

// usesNumbaCUDA is a stricter test than mentionsCUDA, which a comment can pass.
func usesNumbaCUDA(text string) bool {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if !strings.Contains(line, "cuda") {
			continue
		}
		if strings.Contains(line, "numba") && strings.Contains(line, "import") ||
			strings.Contains(line, "target") && strings.Contains(text, "vectorize") ||
			strings.Contains(line, "cuda.jit") || strings.Contains(line, "cuda.grid(") {
			return true
		}
	}
	return false
}

// hasLaunch reports whether text may hold `kernel[...](...)` or a forall.
func hasLaunch(text string) bool {
	const longestConfiguration = 400
	for offset := 0; ; offset += 2 {
		found := strings.Index(text[offset:], "](")
		if found < 0 {
			return strings.Contains(text, ".forall(")
		}
		offset += found
		depth := 0
		for i := offset; i > max(offset-longestConfiguration, 0); i-- {
			switch text[i] {
			case ']':
				depth++
			case '[':
				depth--
			}
			if depth == 0 {
				if before := text[i-1]; isWordByte(before) || before == ')' || before == ']' {
					return true
				}
				break // a link in Markdown
			}
		}
	}
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c >= 0x80
}

// words yields each identifier and number in text.
func words(text string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			for i < len(text) && isWordByte(text[i]) {
				i++
			}
			if i > start && !yield(text[start:i]) {
				return
			}
		}
	}
}

// importWords returns the words on the lines of a file that hold an import.
func (p *Project) importWords(s *source) []string {
	s.importsOnce.Do(func() {
		for rest := p.text(s); ; {
			at := strings.Index(rest, "import ")
			if at < 0 {
				return
			}
			rest = rest[strings.LastIndexByte(rest[:at], '\n')+1:]
			line, after, _ := strings.Cut(rest, "\n")
			if strings.Contains(line, "import (") {
				line, after, _ = strings.Cut(rest, ")")
			}
			for word := range words(line) {
				s.imports = append(s.imports, word)
			}
			rest = after
		}
	})
	return s.imports
}
