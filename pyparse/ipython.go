package pyparse

import (
	"slices"
	"strings"
)

// timingMagics are the magics whose argument is Python that runs. valued lists
// the letters of the options that take a value.
var timingMagics = [...]struct{ name, valued string }{
	{"time", ""}, {"timeit", "nrpv"}, {"prun", "lsTD"}, {"memit", "rti"}, {"lprun", "fmDTu"}, {"mprun", "fT"},
}

// pythonCellMagics run the rest of their cell as Python, as the timing magics do.
var pythonCellMagics = []string{
	"capture", "debug", "python", "python3", "pypy", "px", "pyinstrument", "snakeviz", "scalene", "gpu_timeit",
}

// automagics are the commands that people commonly type with no `%`.
var automagics = []string{
	"cat", "cd", "conda", "cp", "env", "history", "load", "load_ext", "ls", "mamba", "matplotlib", "mkdir",
	"mv", "pip", "pwd", "pylab", "reset", "rm", "rmdir", "run", "set_env", "uv", "who", "whos",
}

// cutWord splits text after its first run of characters other than blanks.
func cutWord(text string) (word, rest string) {
	text = strings.TrimLeft(text, " \t")
	if i := strings.IndexAny(text, " \t\n"); i >= 0 {
		return text[:i], strings.TrimLeft(text[i:], " \t")
	}
	return text, ""
}

// timingOptions reports whether name is a timing magic, and which of its options take a value.
func timingOptions(name string) (valued string, ok bool) {
	for _, magic := range timingMagics {
		if magic.name == name {
			return magic.valued, true
		}
	}
	return "", false
}

// timedCode returns the offset of the Python argument of the timing magic at
// s.pos. It reports false for any other magic, and if there is no argument.
func (s *scanner) timedCode() (offset int, ok bool) {
	if s.skipTimed || s.at(s.pos) != '%' {
		return 0, false
	}
	name, rest := cutWord(s.src[s.pos:])
	valued, ok := timingOptions(strings.TrimLeft(name, "%"))
	if !ok {
		return 0, false
	}
	for strings.HasPrefix(rest, "-") {
		var option string
		option, rest = cutWord(rest)
		if option == "--" {
			break
		}
		if strings.IndexAny(option, valued) == len(option)-1 {
			_, rest = cutWord(rest)
		}
	}
	if rest == "" || strings.IndexByte("\n#%!?", rest[0]) >= 0 {
		return 0, false
	}
	s.sawTimed = true
	return len(s.src) - len(rest), true
}

// magicEnd returns the end of the magic at s.pos, which backslashes can continue.
func (s *scanner) magicEnd() int {
	end := s.lineEnd(s.pos)
	for end < len(s.src) && s.src[end-1] == '\\' {
		end = s.lineEnd(end + 1)
	}
	return end
}

// skipMagicLine skips a line that is a magic or a shell command, as if it were
// a comment. Of a timing magic it skips only the name and options, and reports false.
func (s *scanner) skipMagicLine(indent indentation) bool {
	if c := s.src[s.pos]; c != '%' && c != '!' && c != '?' {
		return false
	}
	if code, ok := s.timedCode(); ok {
		s.pos = code
		return false
	}
	end := s.magicEnd()
	if s.last(2).kind == tColon && indent.wide > s.innermost().wide {
		s.filler = region{s.pos, end}
	}
	s.pos = end
	return true
}

// fillEmptyBlock supplies a pass statement for a block that held only magics.
func (s *scanner) fillEmptyBlock(hasCode bool) {
	if s.filler.end > 0 && !hasCode {
		s.emitLayout(tIndent)
		s.lexemes = append(s.lexemes, lexeme{kind: tPass, start: int32(s.filler.start), end: int32(s.filler.end)})
		s.emitLayout(tNewline)
		s.emitLayout(tDedent)
	}
	s.filler = region{}
}

// inlineMagic scans the IPython forms that start within a line, `x = !cmd`,
// `x = %magic` and `obj?`, and reports whether c began one.
func (s *scanner) inlineMagic(c byte) bool {
	switch {
	case len(s.brackets) > 0 || len(s.lexemes) == s.lineStart:
		return false
	case c == '?':
		return s.helpRequest()
	case s.last(1).kind == tAssign && (c == '!' || c == '%' && isLetter(s.at(s.pos+1))):
		s.assignedMagic()
		return true
	}
	return false
}

// helpRequest turns a line such as `np.*load*?` into a pass statement.
func (s *scanner) helpRequest() bool {
	end := s.lineEnd(s.pos)
	rest := strings.TrimLeft(s.src[s.pos:end], "? \t")
	start := int(s.lexemes[s.lineStart].start)
	if rest != "" && rest[0] != '#' || strings.ContainsAny(strings.TrimSpace(s.src[start:s.pos]), " =") {
		return false
	}
	s.lexemes, s.pos = s.lexemes[:s.lineStart], start
	s.emit(tPass, 0, start+len(strings.TrimRight(s.src[start:end-len(rest)], " \t")))
	return true
}

// assignedMagic scans what follows the `=`. The magic becomes a name that
// nothing can bind, so that the target is seen to get an unknown value.
func (s *scanner) assignedMagic() {
	name, _ := cutWord(s.src[s.pos:])
	code, timed := s.timedCode()
	switch {
	case !timed:
		s.emit(tName, 0, s.magicEnd())
	case name == "%time": // gives the value of its argument
		s.pos = code
	default:
		s.emit(tName, 0, s.pos+len(name))
		s.emitLayout(tSemicolon)
		s.pos = code
	}
}

// withoutMargin removes the indentation of a cell's first line, as IPython does.
func (s *scanner) withoutMargin(indent indentation) indentation {
	if !s.cell {
		return indent
	}
	if len(s.lexemes) == 0 {
		s.margin = indent
	}
	if indent.wide < s.margin.wide || indent.narrow < s.margin.narrow {
		return indent
	}
	return indentation{indent.wide - s.margin.wide, indent.narrow - s.margin.narrow}
}

// foreignMagic finds the first magic at the top of a cell that does not run
// the cell as Python. It returns the magic's line, without the `%%`, and the text after it.
func foreignMagic(cell string) (magic, body string, found bool) {
	for body = cell; body != ""; {
		var line string
		line, body, _ = strings.Cut(body, "\n")
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		magic, ok := strings.CutPrefix(line, "%%")
		if !ok {
			break
		}
		name, rest := cutWord(magic)
		if name == "script" { // `%%script python` is the long form of `%%python`
			name, _ = cutWord(rest)
		}
		if _, timing := timingOptions(name); !timing && !slices.Contains(pythonCellMagics, name) {
			return magic, body, true
		}
	}
	return "", "", false
}

// writtenModule returns the module that a cell magic writes, without its body,
// or nil if the magic writes no Python file.
func writtenModule(magic string) *Module {
	name, rest := cutWord(magic)
	if name != "writefile" && name != "file" {
		return nil
	}
	m := new(Module)
	for rest != "" && rest[0] != '#' {
		word, after := cutWord(rest)
		if quote := rest[:1]; quote == `"` || quote == "'" {
			word, after, _ = strings.Cut(rest[1:], quote)
		}
		if word == "-a" || word == "--append" {
			m.Append = true
		} else if m.Name == "" {
			m.Name = word
		}
		rest = strings.TrimSpace(after)
	}
	if !strings.HasSuffix(m.Name, ".py") {
		return nil
	}
	return m
}

// isAutomagic reports whether a cell that is not Python holds only commands such as `pip install numba`.
func isAutomagic(cell string) bool {
	for line := range strings.Lines(cell) {
		word, rest := cutWord(line)
		if word == "" || strings.IndexByte("#%!", word[0]) >= 0 {
			continue
		}
		if !slices.Contains(automagics, word) || strings.HasPrefix(rest, "=") {
			return false
		}
	}
	return true
}
