package flat

import (
	"fmt"
	"strings"

	"kcheck/internal/ir"
)

var opcodeNames = [...]string{
	Move: "move", Unary: "unary", Binary: "binary", Below: "below", Convert: "convert", Select: "select", Math: "math",
	Jump: "jump", JumpIf: "jumpif", JumpUnless: "jumpunless", Exit: "exit",
	Load: "load", Store: "store", Atomic: "atomic", Barrier: "barrier", Fence: "fence", Warp: "warp",
	Count: "count", Report: "report", Mark: "mark", Smear: "smear",
}

// String lists the program, with a dot before cold code.
func (p *Program) String() string {
	var out strings.Builder
	for pc, in := range p.Code {
		fmt.Fprintf(&out, "%3d ", pc)
		if in.Cold {
			out.WriteString(". ")
		}
		if in.Dst != 0 {
			fmt.Fprintf(&out, "r%d %v = ", in.Dst, p.Regs[in.Dst].Type)
		}
		switch in.Code {
		case Unary, Binary:
			fmt.Fprint(&out, in.Op)
		case Math:
			out.WriteString(in.Func)
		case Count, Report:
			fmt.Fprintf(&out, "%s #%d", opcodeNames[in.Code], in.Probe)
		default:
			out.WriteString(opcodeNames[in.Code])
		}
		for _, r := range []Reg{in.A, in.B, in.C} {
			if r != 0 {
				out.WriteString(" " + p.operand(r))
			}
		}
		if in.Jumps() {
			fmt.Fprintf(&out, " -> %d", in.Target)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func (p *Program) operand(r Reg) string {
	switch input := p.Regs[r].Input.(type) {
	case nil:
		return fmt.Sprintf("r%d", r)
	case ParamShadow:
		return "shadow(" + p.Kernel.Params[input.Param].Name + ")"
	default:
		return ir.Format(input)
	}
}
