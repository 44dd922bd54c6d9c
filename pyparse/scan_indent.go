package pyparse

// An indentation is measured with tabs to multiples of 8 and with tabs as one
// column. Python demands that the two order lines alike.
type indentation struct{ wide, narrow int }

// beginLine moves to the next line that holds code and emits its indents or
// dedents. It reports false at the end of the source.
func (s *scanner) beginLine() bool {
	for {
		indent := s.measureIndent()
		switch s.at(s.pos) {
		case 0:
			return false
		case '\n':
			s.pos++
			continue
		case '#':
			s.comment()
			continue
		}
		indent = s.withoutMargin(indent)
		if s.skipMagicLine(indent) {
			continue
		}
		s.indentTo(indent)
		s.lineStart = len(s.lexemes)
		return true
	}
}

func (s *scanner) measureIndent() indentation {
	var indent indentation
	continued := 0 // the width before the first backslash, which decides if there is any
	for i := s.pos; ; i++ {
		switch s.at(i) {
		case ' ':
			indent.wide++
			indent.narrow++
		case '\t':
			indent.wide += 8 - indent.wide%8
			indent.narrow++
		case '\f':
			indent = indentation{}
		case '\\':
			s.checkContinuation(i)
			if continued == 0 {
				continued = indent.wide
			}
			i++
		default:
			s.pos = i
			if continued > 0 {
				return indentation{continued, continued}
			}
			return indent
		}
	}
}

func (s *scanner) checkContinuation(backslash int) {
	if s.at(backslash+1) != '\n' {
		fail(backslash, "expected the end of the line after `\\`")
	}
	if backslash+2 == len(s.src) {
		fail(backslash, "expected another line after `\\`, found %s", tEOF)
	}
}

// innermost returns the indentation of the block being scanned.
func (s *scanner) innermost() indentation {
	if len(s.indents) == 0 {
		return indentation{}
	}
	return s.indents[len(s.indents)-1]
}

func (s *scanner) indentTo(indent indentation) {
	deeper := indent.wide > s.innermost().wide
	s.fillEmptyBlock(deeper)
	if deeper {
		if indent.narrow <= s.innermost().narrow {
			fail(s.pos, "the indentation mixes tabs and spaces inconsistently")
		}
		if s.indents = append(s.indents, indent); len(s.indents) >= maxIndents {
			fail(s.pos, "blocks are nested %d deep, past Python's limit", maxIndents)
		}
		s.emitLayout(tIndent)
		return
	}
	for indent.wide < s.innermost().wide {
		s.indents = s.indents[:len(s.indents)-1]
		if indent.wide > s.innermost().wide {
			fail(s.pos, "the indentation matches no enclosing block")
		}
		s.emitLayout(tDedent)
	}
	if indent.narrow != s.innermost().narrow {
		fail(s.pos, "the indentation mixes tabs and spaces inconsistently")
	}
}
