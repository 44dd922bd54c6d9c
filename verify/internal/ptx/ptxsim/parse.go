package ptxsim

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type function struct {
	code         []instruction
	labels       map[string]int
	registers    map[string]int
	signature    []int // the registers of the result, if any, and then of the parameters
	kernelParams int
}

// An instruction such as "@!%p ld.global.u8 %r, [%d+8]" has the name "ld", the
// modifiers ".global.u8." and the operands %r and %d+8.
type instruction struct {
	text            string
	guard           *operand
	negated         bool
	name, modifiers string
	kind, firstKind kind // the last type named, and the first
	operands        []operand
}

func (in *instruction) has(modifier string) bool {
	return strings.Contains(in.modifiers, "."+modifier+".")
}

// An operand is the sum of a register, or of what a name means, and a constant.
type operand struct {
	register int // -1 for none
	name     string
	constant uint64
}

var (
	header   = regexp.MustCompile(`^\.(?:func|visible \.entry) (?:\(.*?\) )?(\w+)\(`)
	register = regexp.MustCompile(`%\w+`)
	array    = regexp.MustCompile(`^\.(?:local|extern \.shared) \.align \d+ \.b(\d+) (\w+)\[(\d*)\]`)
	special  = regexp.MustCompile(`^%(n?tid\.|n?ctaid\.|laneid)`)
)

// parse needs one statement to a line.
func (m *module) parse(text string) error {
	var f *function
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "//")
		switch line = strings.TrimSpace(line); {
		case line == "", line == "{", line == "}":
		case strings.HasSuffix(line, ":"):
			f.labels[strings.TrimSuffix(line, ":")] = len(f.code)
		case line[0] != '.':
			in, err := f.instruction(line)
			if err != nil {
				return fmt.Errorf("%s: %w", line, err)
			}
			f.code = append(f.code, in)
		case header.MatchString(line):
			f = &function{labels: map[string]int{}, registers: map[string]int{}}
			m.functions[header.FindStringSubmatch(line)[1]] = f
			for _, name := range register.FindAllString(line, -1) {
				f.signature = append(f.signature, f.register(name))
			}
		case strings.HasPrefix(line, ".param"):
			f.kernelParams++
		case array.MatchString(line):
			m.declare(array.FindStringSubmatch(line))
		}
	}
	return nil
}

func (m *module) declare(match []string) {
	width, _ := strconv.ParseInt(match[1], 10, 64)
	length, _ := strconv.ParseInt(match[3], 10, 64)
	m.symbols[match[2]] = 0
	if length > 0 { // so not the one shared array
		m.symbols[match[2]] = uint64(m.localBytes)
		m.localBytes += length * width / 8
	}
}

func (f *function) register(name string) int {
	if _, ok := f.registers[name]; !ok {
		f.registers[name] = len(f.registers)
	}
	return f.registers[name]
}

func (f *function) instruction(line string) (instruction, error) {
	in := instruction{text: line}
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ,;()[]", r) })
	if guard, ok := strings.CutPrefix(words[0], "@"); ok {
		guard, in.negated = strings.CutPrefix(guard, "!")
		in.guard, words = &operand{register: f.register(guard)}, words[1:]
	}
	parts := strings.Split(words[0], ".")
	in.name, in.modifiers = parts[0], words[0][len(parts[0]):]+"."
	for _, part := range parts[1:] {
		if k, ok := kinds[part]; ok {
			if in.kind = k; in.firstKind == (kind{}) {
				in.firstKind = k
			}
		}
	}
	for _, word := range words[1:] {
		o, err := f.operand(word)
		if err != nil {
			return in, err
		}
		in.operands = append(in.operands, o)
	}
	return in, nil
}

func (f *function) operand(word string) (o operand, err error) {
	o.register = -1
	for term := range strings.SplitSeq(word, "+") {
		switch {
		case term[0] == '%' && !special.MatchString(term):
			o.register = f.register(term)
		case strings.HasPrefix(term, "0f"), strings.HasPrefix(term, "0d"):
			o.constant, err = strconv.ParseUint(term[2:], 16, 64)
		case term[0] == '-':
			o.constant, err = strconv.ParseUint(term[1:], 0, 64)
			o.constant = -o.constant
		case '0' <= term[0] && term[0] <= '9':
			o.constant, err = strconv.ParseUint(term, 0, 64)
		default:
			o.name = term
		}
	}
	return o, err
}
