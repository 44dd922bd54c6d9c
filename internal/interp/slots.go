package interp

import "kcheck/internal/ir/flat"

// allocateSlots lets registers that are never live together share storage,
// which keeps a block in the cache. Slot 0 is for operands that are absent.
func (p *Program) allocateSlots() {
	regs := p.flat.Regs
	p.slots, p.slotCount = make([]int32, len(regs)), 1
	for r := range regs {
		if regs[r].Input != nil {
			p.inputs = append(p.inputs, flat.Reg(r))
			p.slots[r] = int32(p.slotCount)
			p.slotCount++
		}
	}

	// The registers whose lives end at each instruction, as linked lists.
	ending, next := make([]flat.Reg, len(p.flat.Code)), make([]flat.Reg, len(regs))
	for r, pc := range lastUses(p.flat) {
		if r != 0 && regs[r].Input == nil {
			ending[pc], next[r] = flat.Reg(r), ending[pc]
		}
	}
	var free []int32
	for pc := range p.flat.Code {
		p.flat.Code[pc].Writes(func(r *flat.Reg) {
			switch {
			case p.slots[*r] != 0:
			case len(free) > 0:
				p.slots[*r], free = free[len(free)-1], free[:len(free)-1]
			default:
				p.slots[*r] = int32(p.slotCount)
				p.slotCount++
			}
		})
		for r := ending[pc]; r != 0; r = next[r] {
			free = append(free, p.slots[r])
		}
	}
}

// lastUses returns, by register, the instruction after which it is not needed.
// A register that comes into a loop from outside lives to the end of the loop.
func lastUses(p *flat.Program) []int {
	first, last := make([]int, len(p.Regs)), make([]int, len(p.Regs))
	for pc := len(p.Code) - 1; pc >= 0; pc-- {
		p.Code[pc].Writes(func(r *flat.Reg) { first[*r] = pc })
	}
	var feet []int // the jumps back of the loops around pc, outermost first
	for pc := len(p.Code) - 1; pc >= 0; pc-- {
		for len(feet) > 0 && p.Code[feet[len(feet)-1]].Target > pc {
			feet = feet[:len(feet)-1]
		}
		in := &p.Code[pc]
		if in.Jumps() && in.Target <= pc {
			feet = append(feet, pc)
		}
		use := func(r *flat.Reg) {
			last[*r] = max(last[*r], pc)
			for _, foot := range feet {
				if first[*r] < p.Code[foot].Target {
					last[*r] = max(last[*r], foot)
				}
			}
		}
		in.Reads(use)
		in.Writes(use)
	}
	return last
}
