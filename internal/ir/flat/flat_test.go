package flat_test

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	kt "kcheck/internal/interp/kerneltest"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// What programs compute is tested by running them, in package interp. These
// tests are of what executors may assume, and of what checking costs.

// checkTypes reports an instruction whose registers do not suit it.
func checkTypes(p *flat.Program, in *flat.Instr) error {
	dst, a, b, c := p.Regs[in.Dst].Type, p.Regs[in.A].Type, p.Regs[in.B].Type, p.Regs[in.C].Type
	ok := p.Regs[in.Dst].Input == nil
	switch in.Code {
	case flat.Move, flat.Unary:
		ok = ok && dst == a
	case flat.Binary:
		ok = ok && a == b && (dst == a || dst == ir.Bool && in.Op.IsComparison())
	case flat.Below:
		ok = ok && dst == ir.Bool && a == ir.I64 && b == ir.I64
	case flat.Select:
		ok = ok && a == ir.Bool && dst == b && dst == c
	case flat.JumpIf, flat.JumpUnless:
		ok = a == ir.Bool
	case flat.Load:
		ok = ok && a == ir.I64 && dst == in.Access.Elem
	case flat.Store, flat.Atomic:
		ok = ok && a == ir.I64 && b == in.Access.Elem
	case flat.Report:
		ok = len(in.Args) == p.Probes[in.Probe].Values
	}
	if !ok {
		return fmt.Errorf("ill-typed: %+v", *in)
	}
	return nil
}

// checkInitialised reports a register that some path reads before writing.
// Only loops jump back, and to where more is written, so one pass is enough.
func checkInitialised(p *flat.Program) (err error) {
	written := make([]*big.Int, len(p.Code)+1)
	written[0] = new(big.Int)
	flow := func(to int, set *big.Int) {
		if written[to] == nil {
			written[to] = new(big.Int).Set(set)
		}
		written[to].And(written[to], set)
	}
	for pc := range p.Code {
		in, set := &p.Code[pc], written[pc]
		if set == nil {
			continue
		}
		in.Reads(func(r *flat.Reg) {
			if p.Regs[*r].Input == nil && set.Bit(int(*r)) == 0 {
				err = fmt.Errorf("%d reads r%d, which may be unset", pc, *r)
			}
		})
		in.Writes(func(r *flat.Reg) { set.SetBit(set, int(*r), 1) })
		if in.Jumps() && in.Target > pc {
			flow(in.Target, set)
		} else if in.Jumps() && in.Stmt == nil {
			err = fmt.Errorf("%d jumps back without a loop", pc)
		}
		if in.Code != flat.Jump && in.Code != flat.Exit {
			flow(pc+1, set)
		}
	}
	return err
}

func TestProgramsAreWellFormed(t *testing.T) {
	for seed := range uint64(300) {
		p := flat.Compile(kt.Generate(seed).Kernel, flat.Options{Trace: seed%2 == 0})
		err := checkInitialised(p)
		for pc := 0; err == nil && pc < len(p.Code); pc++ {
			err = checkTypes(p, &p.Code[pc])
		}
		if err != nil {
			t.Fatalf("seed %d: %v\n%v", seed, err, p)
		}
	}
}

func hot(code []flat.Instr) []flat.Instr {
	return slices.DeleteFunc(slices.Clone(code), func(in flat.Instr) bool { return in.Cold })
}

func count(code []flat.Instr, opcode flat.Opcode) int {
	return len(slices.DeleteFunc(slices.Clone(code), func(in flat.Instr) bool { return in.Code != opcode }))
}

func TestShadowsCostNothingUnlessTheyDecide(t *testing.T) {
	for _, gather := range []bool{false, true} {
		b := kt.Linear(1, 1)
		a := b.Array("a", ir.I64, &model.Contents{}, 4, 4)
		i, j := b.Let(kt.Grid(0)), b.Let(kt.Grid(1))
		x := b.Load(b.At(a, i, j))
		checks := 2
		if gather {
			j, checks = x, 3
		}
		b.Store(b.At(a, i, j), x)
		p := flat.Compile(b.Run().Kernel, flat.Options{})
		code := hot(p.Code[1:]) // after clearing the record of reports
		shadows := slices.ContainsFunc(code, func(in flat.Instr) bool { return p.Regs[in.Dst].Type == ir.U32 })
		if shadows != gather || count(code, flat.Below) != checks || count(code, flat.JumpIf) != 2 {
			t.Errorf("gather %v: want %d comparisons and a branch for each access\n%v", gather, checks, p)
		}
	}
}

func TestInnerLoopHasACopyWithoutChecks(t *testing.T) {
	b := kt.Linear(1, 1)
	a := b.Array("a", ir.F32, &model.Contents{}, 4, 4)
	row, sum := b.Let(kt.Grid(0)), b.Var(ir.F32)
	b.Range(b.Scalar("n", model.Argument{Scalar: ir.Int(4)}), func(k *ir.Var, _ ir.Label) {
		b.Set(sum, kt.Op(sum, ir.Add, b.Load(b.At(a, row, b.Let(kt.Op(row, ir.Sub, k))))))
	})
	b.Store(b.At(a, row, row), sum)
	p := flat.Compile(b.Run().Kernel, flat.Options{})
	back := slices.IndexFunc(p.Code, func(in flat.Instr) bool { return in.Jumps() && in.Stmt != nil })
	loop := p.Code[p.Code[back].Target:back]
	if count(loop, flat.Load) != 1 || slices.ContainsFunc(loop, func(in flat.Instr) bool { return in.Jumps() }) {
		t.Errorf("want one load and no branch in the first loop\n%v", p)
	}
}

func ExampleCompile() {
	b := kt.Linear(1, 8)
	b.Store(b.At(b.Array("a", ir.I64, nil, 4), kt.Read(ir.ThreadIdx, 0)), ir.Int(7))
	fmt.Print(flat.Compile(b.Run().Kernel, flat.Options{}))
	// Output:
	// 0 r2 uint32 = move 0
	//   1 r4 int64 = convert threadIdx.x
	//   2 r6 bool = below r4 a.shape[0]
	//   3 r8 int64 = * r4 8
	//   4 r10 int64 = + &a r8
	//   5 jumpif r6 -> 25
	//   6 . r12 bool = < r4 0
	//   7 . r13 int64 = + r4 a.shape[0]
	//   8 . r14 int64 = select r12 r13 r4
	//   9 . r15 bool = below r14 a.shape[0]
	//  10 . r16 bool = ~ r15
	//  11 . jumpunless r16 -> 19
	//  12 . count #0
	//  13 . r17 uint32 = move r2
	//  14 . r19 uint32 = & r17 1
	//  15 . r20 bool = == r19 0
	//  16 . jumpunless r20 -> 19
	//  17 . r2 uint32 = | r2 1
	//  18 . report #0
	//  19 . jumpunless r16 -> 21
	//  20 . jump -> 26
	//  21 . r21 int64 = * r14 8
	//  22 . r22 int64 = + &a r21
	//  23 . store r22 7
	//  24 . jump -> 26
	//  25 store r10 7
	//  26 exit
}
