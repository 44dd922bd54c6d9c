package ptx

import (
	_ "embed"
	"fmt"
	"math"
	"strconv"
	"strings"

	"kcheck/internal/ir"
	"kcheck/verify/internal/ptx/libm"
)

// Compute capabilities, times ten.
const (
	maxwell = 50
	pascal  = 60
	volta   = 70 // from which the lanes of a warp run independently
)

// A class is a kind of register. A narrow integer fills 32 bits, extended by
// its own signedness, and a float16 is held as the equal float32.
type class int

const (
	predicate class = iota
	word
	double
)

var classes = [...]struct{ kind, prefix string }{predicate: {"pred", "%p"}, word: {"b32", "%r"}, double: {"b64", "%d"}}

func classOf(t ir.Type) class {
	switch {
	case t == ir.Bool:
		return predicate
	case t.Size() == 8:
		return double
	}
	return word
}

// untyped returns the suffix for an instruction that only moves t's bits.
func untyped(t ir.Type) string { return classes[classOf(t)].kind }

// typed returns the suffix for arithmetic on t.
func typed(t ir.Type) string {
	letter := "u"
	switch {
	case t == ir.Bool:
		return "pred"
	case t.IsFloat():
		letter = "f"
	case t.IsSigned():
		letter = "s"
	}
	return letter + untyped(t)[1:]
}

// A value is an operand: a register or an immediate.
type value struct {
	text string
	t    ir.Type
	fact
	split *split // or nil
}

func (v value) String() string { return v.text }

// retyped reads the same register as another type of its class.
func (v value) retyped(t ir.Type) value { return value{text: v.text, t: t, fact: anyOf(t)} }

// registerBits returns c as its register holds it.
func registerBits(c ir.Const) uint64 {
	if c.T == ir.F16 || c.T == ir.F32 {
		return uint64(math.Float32bits(float32(c.Float())))
	}
	return c.Bits
}

// immediate spells a constant of any type but Bool.
func immediate(c ir.Const) value {
	text := strconv.FormatInt(c.Int(), 10)
	switch {
	case c.T == ir.F64:
		text = fmt.Sprintf("0d%016X", c.Bits)
	case c.T.IsFloat():
		text = fmt.Sprintf("0f%08X", registerBits(c))
	case c.Int() == math.MinInt64:
		text = "0x8000000000000000"
	}
	return value{text: text, t: c.T, fact: factOf(c)}
}

func integer(n int64) value           { return immediate(ir.Int(n)) }
func number(t ir.Type, n int64) value { return immediate(ir.Int(n).To(t)) }

// An emitter writes the body of one kernel.
type emitter struct {
	body         strings.Builder
	registers    [len(classes)]int
	labels       int
	declarations []string
	declared     map[string]bool

	capability      int // of the device
	version, target int // the oldest that will do, times ten
}

func newEmitter(capability int) *emitter {
	return &emitter{capability: capability, version: 40, target: maxwell, declared: map[string]bool{}}
}

func (e *emitter) require(version, target int) {
	e.version, e.target = max(e.version, version), max(e.target, target)
}

func (e *emitter) emit(op string, operands ...any) {
	e.body.WriteString("\t" + op)
	separator := " "
	for _, operand := range operands {
		fmt.Fprint(&e.body, separator, operand)
		separator = ", "
	}
	e.body.WriteString(";\n")
}

func (e *emitter) emitIf(cond value, op string, operands ...any) {
	e.emit("@"+cond.text+" "+op, operands...)
}

func (e *emitter) emitUnless(cond value, op string, operands ...any) {
	e.emit("@!"+cond.text+" "+op, operands...)
}

// comment quotes the user's text, so that it stays on its line and in ASCII.
func (e *emitter) comment(text string) { fmt.Fprintf(&e.body, "\t// %+q\n", text) }

func (e *emitter) newLabel() string {
	e.labels++
	return "T" + strconv.Itoa(e.labels)
}

func (e *emitter) label(name string) { e.body.WriteString(name + ":\n") }

// unless emits code that runs only where cond is false.
func (e *emitter) unless(cond value, body func()) {
	end := e.newLabel()
	e.emitIf(cond, "bra", end)
	body()
	e.label(end)
}

// repeat emits a loop that runs until body's result is false.
func (e *emitter) repeat(body func() value) {
	top := e.newLabel()
	e.label(top)
	e.emitIf(body(), "bra", top)
}

func (e *emitter) register(t ir.Type) value {
	c := classOf(t)
	e.registers[c]++
	return value{text: classes[c].prefix + strconv.Itoa(e.registers[c]), t: t, fact: anyOf(t)}
}

// compute emits an instruction whose result is a new register of type t.
func (e *emitter) compute(t ir.Type, op string, operands ...any) value {
	dst := e.register(t)
	e.emit(op, append([]any{dst}, operands...)...)
	return dst
}

func (e *emitter) move(dst, src value) { e.emit("mov."+untyped(dst.t), dst, src) }

// variable returns a new register that starts as v.
func (e *emitter) variable(v value) value { return e.compute(v.t, "mov."+untyped(v.t), v) }

func (e *emitter) constant(c ir.Const) value {
	if c.T == ir.Bool {
		return e.compute(ir.Bool, "setp.ne.u32", c.Int(), 0)
	}
	return immediate(c)
}

func (e *emitter) param(index int, t ir.Type) value {
	if t == ir.Bool {
		return e.convert(t, e.param(index, ir.U32))
	}
	return e.compute(t, "ld.param."+untyped(t), fmt.Sprintf("[param%d]", index))
}

var specials = [...]string{ir.ThreadIdx: "%tid", ir.BlockIdx: "%ctaid", ir.BlockDim: "%ntid", ir.GridDim: "%nctaid"}

func (e *emitter) special(register ir.Register, axis int) value {
	if register == ir.LaneID {
		return e.compute(ir.I32, "mov.u32", "%laneid")
	}
	return e.compute(ir.I32, "mov.u32", specials[register]+"."+"xyz"[axis:axis+1])
}

//go:embed runtime.ptx
var runtimeSource string

// declare adds a function of libm or of runtime.ptx to the module.
func (e *emitter) declare(name string) {
	if e.declared[name] {
		return
	}
	e.declared[name] = true
	for function := range strings.SplitSeq(strings.ReplaceAll(runtimeSource, "\r", ""), "\n\n") {
		if strings.Contains(function, " "+libm.Prefix+name+"(") {
			e.declarations = append(e.declarations, function+"\n")
			return
		}
	}
	function, _ := libm.Function(name)
	e.declarations = append(e.declarations, function)
}

// call calls a function. A result type of zero means that it returns nothing.
func (e *emitter) call(result ir.Type, name string, args ...value) value {
	e.declare(name)
	list := make([]string, len(args))
	for i, arg := range args {
		list[i] = e.variable(arg).text
	}
	operands := []any{libm.Prefix + name, "(" + strings.Join(list, ", ") + ")"}
	var dst value
	if result != 0 {
		dst = e.register(result)
		operands = append([]any{"(" + dst.text + ")"}, operands...)
	}
	e.emit("call", operands...)
	return dst
}
