package ptx

import (
	"fmt"
	"math/bits"

	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
)

// spaces gives PTX's name for each space. Constant arrays live in global
// memory, which has no 64 KiB limit.
var spaces = [...]string{ir.Global: "global", ir.Shared: "shared", ir.DynamicShared: "shared", ir.Local: "local", ir.Constant: "global"}

// symbols names the one array that holds all of a space.
var symbols = map[string]string{"shared": "shared_memory", "local": "local_memory"}

// A place is an address in a PTX state space.
type place struct {
	space   string
	address value
}

func (p place) String() string { return "[" + p.address.text + "]" }

func (e *emitter) offset(p place, bytes int64) place {
	return place{p.space, e.binary(ir.Add, p.address, number(p.address.t, bytes))}
}

func (k *kernel) locate(space ir.Space, address value) place {
	if s := address.split; s != nil {
		return k.offset(k.locate(space, s.root), s.displacement)
	}
	p := place{spaces[space], address}
	switch {
	case space == ir.Constant:
		p.address = k.binary(ir.Add, k.param(constantsParam, ir.I64), address)
	case space == ir.Global:
		p.address = k.inRegister(address)
	case p.space == "shared" && k.sharedBytes == 0, p.space == "local" && k.localBytes == 0:
		p.address = k.variable(number(ir.U32, 0)) // no index passes its check
	default:
		p.address = k.binary(ir.Add, k.compute(ir.U32, "mov.u32", symbols[p.space]), k.convert(ir.U32, address))
	}
	return p
}

// load reads size bytes into the low end of a register.
func (e *emitter) load(p place, size int64) value {
	t := ir.U32
	if size == 8 {
		t = ir.U64
	}
	return e.compute(t, fmt.Sprintf("ld.%s.u%d", p.space, 8*size), p)
}

func (e *emitter) store(p place, size int64, stored value) {
	e.emit(fmt.Sprintf("st.%s.u%d", p.space, 8*size), p, stored)
}

// zero clears bytes of a space, a share of its words for each of some threads.
func (k *kernel) zero(space ir.Space, thread value, threads, bytes int64) {
	at, end := k.variable(k.binary(ir.Mul, k.convert(ir.I32, thread), number(ir.I32, 8))), number(ir.I32, bytes)
	k.unless(k.binary(ir.Ge, at, end), func() {
		k.repeat(func() value {
			k.store(k.locate(space, at), 8, integer(0))
			k.move(at, k.binary(ir.Add, at, number(ir.I32, 8*threads)))
			return k.binary(ir.Lt, at, end)
		})
	})
}

// access emits a load, store or atomic. A misaligned one would trap, so an
// address not known to be aligned is tested first.
func (k *kernel) access(st *step, address, operand, expected value) value {
	elem := st.Access.Elem
	size, p := elem.Size(), k.locate(st.Access.Space, address)
	result := k.register(storedType(elem))
	if st.Code == flat.Store {
		operand = k.toStored(operand)
	}
	done := k.newLabel()
	if address.zeros < bits.TrailingZeros64(uint64(size)) {
		low := k.binary(ir.And, k.convert(ir.U32, p.address), number(ir.U32, size-1))
		k.unless(k.binary(ir.Eq, low, number(ir.U32, 0)), func() {
			k.misaligned(st, p, result, operand)
			k.emit("bra", done)
		})
	}
	switch st.Code {
	case flat.Load:
		k.move(result, k.load(p, size))
	case flat.Store:
		k.store(p, size, operand)
	case flat.Atomic:
		k.move(result, k.atomic(st.Stmt.(*ir.Atomic).Op, p, operand, expected))
	}
	k.label(done)
	if st.Dst == 0 {
		return value{}
	}
	return k.fromStored(elem, result)
}

// misaligned moves an element a byte at a time, which an atomic cannot do.
func (k *kernel) misaligned(st *step, p place, result, stored value) {
	if st.Code == flat.Atomic {
		k.stop(misalignedAtomic, st.Stmt)
		return
	}
	k.move(result, number(result.t, 0))
	for i := range st.Access.Elem.Size() {
		at, shift := k.offset(p, i), number(result.t, 8*i)
		if st.Code == flat.Store {
			k.store(at, 1, k.binary(ir.Shr, stored, shift))
		} else {
			k.move(result, k.binary(ir.Or, result, k.binary(ir.Shl, k.convert(result.t, k.load(at, 1)), shift)))
		}
	}
}

func (k *kernel) mark(address value) {
	buffer := k.program.Covered(k.run).Buffer
	offset := k.binary(ir.Sub, address, k.param(firstBufferParam+buffer, ir.I64))
	k.unless(k.unary(ir.Not, k.below(offset, integer(k.run.Buffers[buffer].Size))), func() {
		index := k.binary(ir.FloorDiv, offset, integer(k.program.Options.Cover.ItemSize))
		k.store(place{"global", k.binary(ir.Add, k.param(marksParam, ir.I64), index)}, 1, integer(1))
	})
}
