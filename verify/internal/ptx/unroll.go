package ptx

import (
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
)

const (
	maxTrips    = 32
	maxUnrolled = 2000  // instructions in the copies of one loop
	maxGrowth   = 10000 // and in those of all loops
)

func isJump(code flat.Opcode) bool {
	return code == flat.Jump || code == flat.JumpIf || code == flat.JumpUnless
}

// loopEnds maps the first instruction of each loop to its last jump back.
func loopEnds(code []flat.Instr) map[int]int {
	ends := map[int]int{}
	for i := range code {
		if isJump(code[i].Code) && code[i].Target <= i {
			ends[code[i].Target] = i
		}
	}
	return ends
}

// unroll peels every iteration off the short loops with constant bounds, inner
// ones first. Peeling is right for any loop; it is [simplify] that then finds
// each copy's counter constant and the loop itself unreachable.
func unroll(code []flat.Instr) []flat.Instr {
	limit, ends := len(code)+maxGrowth, loopEnds(code)
	for i := 0; i < len(code); i++ {
		head := code[i].Target
		if !isJump(code[i].Code) || head > i || ends[head] != i {
			continue
		}
		copies := trips(code[i].Stmt)
		if growth := copies * (i + 1 - head); copies > 0 && growth <= maxUnrolled && len(code)+growth <= limit {
			code = peel(code, head, i+1, copies)
			i, ends = i+growth, loopEnds(code)
		}
	}
	return code
}

// trips returns how often a short loop with constant bounds runs, or else 0.
func trips(s ir.Stmt) int {
	loop, ok := s.(*ir.For)
	if !ok {
		return 0
	}
	var bounds [3]int64
	for i, e := range []ir.Expr{loop.Start, loop.Stop, loop.Step} {
		bound, ok := ir.Eval(e, nil)
		if bounds[i] = bound.Int(); !ok || !factOf(bound).fits(ir.I32) {
			return 0
		}
	}
	count := -ir.Apply(ir.FloorDiv, ir.Int(bounds[0]-bounds[1]), ir.Int(bounds[2])).Int()
	if count < 0 || count > maxTrips {
		return 0
	}
	return int(count)
}

// peel puts copies of the loop code[head:end] in front of it.
func peel(code []flat.Instr, head, end, copies int) []flat.Instr {
	size := end - head
	exit := end + copies*size
	// moved retargets an instruction of the nth copy, or of the code before it.
	moved := func(in flat.Instr, n int, inside bool) flat.Instr {
		switch {
		case !isJump(in.Code) || in.Target < head:
		case in.Target >= end:
			in.Target += copies * size
		case in.Target == head && inside:
			in.Target += min(n+1, copies) * size
		default:
			in.Target += n * size
		}
		return in
	}
	out := make([]flat.Instr, 0, len(code)+copies*size)
	for _, in := range code[:head] {
		out = append(out, moved(in, 0, false))
	}
	for n := range copies + 1 {
		for _, in := range code[head:end] {
			out = append(out, moved(in, n, true))
		}
		if last := &out[len(out)-1]; n < copies { // it now falls into the next copy
			last.Code, last.Target = opposite[last.Code], exit
			if last.Code == flat.Jump {
				last.Target = len(out)
			}
		}
	}
	for _, in := range code[end:] {
		out = append(out, moved(in, 0, false))
	}
	return out
}

var opposite = map[flat.Opcode]flat.Opcode{flat.Jump: flat.Jump, flat.JumpIf: flat.JumpUnless, flat.JumpUnless: flat.JumpIf}
