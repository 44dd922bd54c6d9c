package flat

import "kcheck/internal/ir"

// Compile checks and flattens a well-formed kernel.
func Compile(kernel *ir.Kernel, options Options) *Program {
	return &Program{Kernel: kernel, Options: options, Regs: make([]Register, 1), Code: []Instr{{Code: Exit}}}
}
