package interp_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"kcheck/internal/interp"
	"kcheck/internal/interp/kerneltest"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// A reference walks the tree of a generated kernel, one thread at a time. It
// reports every fault, even one that follows from a skipped read.
type reference struct {
	run    *model.Run
	memory map[*ir.Array][]byte
	faults map[faultKey]*model.Fault

	thread  model.Thread
	vars    []ir.Const
	faulted map[faultKey]bool
	// skipped is set once the thread has skipped a read. Until then its faults
	// are certain, and are counted there too.
	skipped bool
	certain map[faultKey]int64
}

type faultKey struct {
	access *ir.Access
	axis   int
}

func walk(run *model.Run) *reference {
	r := &reference{run: run, memory: map[*ir.Array][]byte{}, faults: map[faultKey]*model.Fault{}, certain: map[faultKey]int64{}}
	for _, array := range run.Kernel.Arrays {
		r.memory[array] = make([]byte, 64)
		if arg := r.arg(array); arg != nil {
			r.memory[array] = make([]byte, run.Buffers[arg.Buffer].Size)
			run.Buffers[arg.Buffer].Read(r.memory[array], 0)
		}
	}
	for number := range run.Grid.Count() * run.Block.Count() {
		r.thread, r.skipped, r.faulted = run.ThreadAt(number), false, map[faultKey]bool{}
		r.vars = make([]ir.Const, len(run.Kernel.Vars))
		for i, param := range run.Kernel.Params {
			if param.Var != nil {
				r.vars[param.Var.ID] = run.Args[i].Scalar
			}
		}
		r.list(run.Kernel.Body)
	}
	return r
}

func (r *reference) arg(array *ir.Array) *model.Argument {
	if i := slices.IndexFunc(r.run.Kernel.Params, func(p *ir.Param) bool { return p.Array == array }); i >= 0 {
		return &r.run.Args[i]
	}
	return nil
}

func (r *reference) eval(e ir.Expr) ir.Const {
	value, _ := ir.Eval(e, func(e ir.Expr) (ir.Const, bool) {
		switch e := e.(type) {
		case *ir.Var:
			return ir.Const{T: e.T, Bits: r.vars[e.ID].Bits}, true
		case ir.Special:
			dims := [...]model.Dim3{r.thread.Thread, r.thread.Block, r.run.Block, r.run.Grid}
			return ir.IntOf(ir.I32, dims[e.Register][e.Axis]), true
		case ir.Extent:
			if e.Array.Shape != nil {
				return r.eval(e.Array.Shape[e.Axis]), true
			}
			return ir.Int(r.arg(e.Array).Shape[e.Axis]), true
		case ir.Stride:
			if e.Array.Shape != nil {
				return ir.Int(e.Array.ItemSize), true
			}
			return ir.Int(r.arg(e.Array).Strides[e.Axis]), true
		}
		panic(e)
	})
	return value
}

// element returns the bytes of an element, or nil after a fault.
func (r *reference) element(access *ir.Access) []byte {
	var index, extents []int64
	for _, axis := range access.Axes {
		index, extents = append(index, r.eval(axis.Index).Int()), append(extents, r.eval(axis.Extent).Int())
	}
	offset, ok := int64(0), true
	for n, axis := range access.Axes {
		i := index[n]
		if axis.Wraps && i < 0 {
			i += extents[n]
		}
		if i < 0 || i >= extents[n] {
			ok = false
			r.fault(faultKey{access, n}, index, extents)
		}
		if axis.Step != nil {
			i = r.eval(axis.Origin).Int() + i*r.eval(axis.Step).Int()
		}
		offset += i * r.eval(axis.Stride).Int()
	}
	if !ok {
		return nil
	}
	return r.memory[access.Array][offset:][:access.Elem.Size()]
}

func (r *reference) fault(key faultKey, index, extents []int64) {
	if r.faults[key] == nil {
		r.faults[key] = &model.Fault{Access: key.access, Axis: key.axis, Thread: r.thread, Index: index, Extents: extents}
	}
	r.faults[key].Count++
	if !r.faulted[key] {
		r.faulted[key] = true
		r.faults[key].Threads++
	}
	if !r.skipped {
		r.certain[key]++
	}
}

func get(element []byte, t ir.Type) ir.Const {
	var padded [8]byte
	copy(padded[:], element)
	return ir.FromStored(t, binary.LittleEndian.Uint64(padded[:]))
}

func put(element []byte, value ir.Const) {
	copy(element, binary.LittleEndian.AppendUint64(nil, value.Stored()))
}

// list runs statements, and returns the jump that left them, if any.
func (r *reference) list(list []ir.Stmt) ir.Stmt {
	for _, s := range list {
		if jump := r.stmt(s); jump != nil {
			return jump
		}
	}
	return nil
}

// trip runs the body of a labelled statement.
func (r *reference) trip(label ir.Label, body []ir.Stmt) (jump ir.Stmt, again bool) {
	jump = r.list(body)
	if b, ok := jump.(*ir.Break); ok && b.Label == label {
		return nil, false
	}
	if c, ok := jump.(*ir.Continue); ok && c.Label == label {
		return nil, true
	}
	return jump, jump == nil
}

func (r *reference) stmt(s ir.Stmt) (jump ir.Stmt) {
	again := true
	switch s := s.(type) {
	case *ir.Assign:
		r.vars[s.Dst.ID] = r.eval(s.Value)
	case *ir.Load:
		element := r.element(s.Access)
		r.vars[s.Dst.ID], r.skipped = get(element, s.Dst.T), r.skipped || element == nil
	case *ir.Store:
		put(r.element(s.Access), r.eval(s.Value))
	case *ir.Atomic:
		element := r.element(s.Access)
		put(element, ir.Apply(ir.Add, get(element, s.Access.Elem), r.eval(s.Value)))
	case *ir.If:
		if r.eval(s.Cond).IsTrue() {
			return r.list(s.Then)
		}
		return r.list(s.Else)
	case *ir.For:
		i, stop, step := r.eval(s.Start).Int(), r.eval(s.Stop).Int(), r.eval(s.Step).Int()
		if step == 0 {
			return &ir.Exit{}
		}
		for ; again && (step > 0 && i < stop || step < 0 && i > stop); i += step {
			r.vars[s.Var.ID] = ir.Int(i)
			jump, again = r.trip(s.Label, s.Body)
		}
	case *ir.Loop:
		for again {
			jump, again = r.trip(s.Label, s.Body)
		}
	case *ir.Block:
		jump, _ = r.trip(s.Label, s.Body)
	default:
		return s
	}
	return jump
}

// compare checks an outcome against the reference. After a skipped read, an
// executor may drop faults, and may cut a while loop short.
func (r *reference) compare(got *model.Outcome) error {
	whileLoops, exact := false, true
	ir.Walk(r.run.Kernel.Body, func(s ir.Stmt) {
		_, isLoop := s.(*ir.Loop)
		whileLoops = whileLoops || isLoop
		if load, ok := s.(*ir.Load); ok {
			exact = exact && r.faults[faultKey{load.Access, 0}] == nil && r.faults[faultKey{load.Access, 1}] == nil
		}
	})
	if got.Timeout != nil || got.Unsupported != nil {
		return fmt.Errorf("stopped: %v %v", got.Timeout, got.Unsupported)
	}
	counts := map[faultKey]int64{}
	for _, fault := range got.Faults {
		key := faultKey{fault.Access, fault.Axis}
		counts[key] = fault.Count
		want := r.faults[key]
		if (exact || !whileLoops) && (want == nil || fault.Count > want.Count || want.Count == r.certain[key] && !reflect.DeepEqual(&fault, want)) {
			return fmt.Errorf("got fault %+v, want %+v", fault, want)
		}
	}
	for key, want := range r.certain {
		if counts[key] < want {
			return fmt.Errorf("counted %d of %+v, want at least %d", counts[key], r.faults[key], want)
		}
	}
	for i, param := range r.run.Kernel.Params {
		if param.Array != nil && (exact || !whileLoops) && !bytes.Equal(got.Buffers[r.run.Args[i].Buffer], r.memory[param.Array]) {
			return fmt.Errorf("%s differs", param.Name)
		}
	}
	return nil
}

func TestGeneratedKernels(t *testing.T) {
	faulty := 0
	const kernels = 250
	for seed := range uint64(kernels) {
		run := kerneltest.Generate(seed)
		want := walk(run)
		if len(want.faults) > 0 {
			faulty++
		}
		for name, mode := range map[string]struct {
			flat flat.Options
			run  interp.Options
		}{
			"parallel": {},
			"lazy":     {run: interp.Options{Steps: 1 << 30}},
			"traced":   {flat.Options{Trace: true}, interp.Options{Races: true}},
		} {
			mode.run.KeepBuffers = true
			got := execute(t, run, mode.flat, mode.run)
			for i := range got.Faults {
				got.Faults[i].MadeUp = model.MadeUp{}
			}
			if err := want.compare(got); err != nil || len(got.Races) > 0 {
				t.Fatalf("seed %d, %s: %v; races: %v\n%v", seed, name, err, got.Races, flat.Compile(run.Kernel, mode.flat))
			}
		}
	}
	if faulty < kernels/4 || faulty > kernels*49/50 {
		t.Errorf("%d of %d kernels have faults; want a mixture", faulty, kernels)
	}
}

func execute(t testing.TB, run *model.Run, compile flat.Options, options interp.Options) *model.Outcome {
	t.Helper()
	outcome, err := interp.Compile(run.Kernel, compile).Run(t.Context(), run, options)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}
