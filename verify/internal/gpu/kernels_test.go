package gpu_test

import (
	"kcheck/internal/interp/kerneltest"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// This file makes samples of faults, memory spaces and synchronisation.

func volumeCopy(size int64) *sample {
	s, blocks := newSample("volume copy", 1, 1), (size+7)/8
	s.run().Grid, s.run().Block = model.Dim3{blocks, blocks, blocks}, model.Dim3{8, 8, 8}
	index := []ir.Expr{gridX, kerneltest.Grid(1), kerneltest.Grid(2)}
	read := s.At(s.Array("source", ir.F32, counting, size, size, size), index...)
	write := s.At(s.Array("target", ir.F32, zeros, size, size, size), index...)
	s.Store(write, s.Load(read))
	s.options.Groups = [][]ir.Span{{read.Span, write.Span}}
	return s
}

func faultsInALoop() *sample {
	s := newSample("faults in a loop", 3, 40)
	data, last := s.Array("data", ir.I64, counting, 100), s.Var(ir.I64)
	s.For(ir.Int(-2), ir.Int(3), ir.Int(1), func(i *ir.Var, _ ir.Label) {
		near := s.At(data, op(gridX, ir.Add, i))
		s.options.Wraps = []ir.Span{near.Span}
		s.Set(last, s.Load(s.At(data, op(op(s.Load(near), ir.Sub, 1), ir.Mul, ir.Int(-0x123456789)))))
	})
	s.output("last", last)
	return s
}

// nestedShortLoops passes every check, so its unrolled form runs to the end.
func nestedShortLoops() *sample {
	s := newSample("nested short loops", 2, 20)
	data, sum := s.Array("data", ir.I64, counting, 60), s.Var(ir.I64)
	s.For(ir.Int(7), ir.Int(0), ir.Int(-2), func(i *ir.Var, outer ir.Label) {
		s.Range(ir.Int(5), func(j *ir.Var, inner ir.Label) {
			at := op(op(gridX, ir.Add, i), ir.Add, j)
			s.If(multipleOf(3, at), func() { s.Add(&ir.Continue{Label: inner}) })
			s.If(multipleOf(7, at), func() { s.Add(&ir.Continue{Label: outer}) })
			s.If(multipleOf(19, at), func() { s.Add(&ir.Break{Label: outer}) })
			s.Set(sum, op(op(sum, ir.Mul, 3), ir.Add, s.Load(s.At(data, at))))
		})
	})
	s.output("sum", sum)
	return s
}

func coverage() *sample {
	s := newSample("coverage", 2, 33)
	s.options.Cover = s.Array("covered", ir.I16, zeros, 10, 9)
	s.Store(s.At(s.options.Cover, op(gridX, ir.FloorDiv, 8), op(gridX, ir.Mod, 8)), ir.Int(7))
	return s
}

func memorySpaces(sharedBytes int64) *sample {
	s := newSample("memory spaces", 2, 48)
	s.run().SharedBytes = sharedBytes
	table := s.Declare("table", ir.Constant, ir.I16, 14)
	table.Data = encode(edgeValues(ir.I16))
	for _, array := range []*ir.Array{
		s.Declare("small", ir.Shared, ir.I16, 3), s.Declare("tile", ir.Shared, ir.I16, 47),
		s.Declare("dynamic", ir.DynamicShared, ir.I16), s.Declare("local", ir.Local, ir.I16, 50),
	} {
		s.If(op(threadX, ir.Ne, 5), func() { s.Store(s.At(array, threadX), s.Load(s.At(table, op(gridX, ir.Mod, 14)))) })
		s.Add(&ir.Fence{Scope: ir.BlockScope})
		s.Sync(ir.BlockScope)
		s.output("from "+array.Name, s.Load(s.At(array, op(threadX, ir.Sub, 1))))
	}
	return s
}

// packed returns the thread's element of a reversed field of packed records.
func (s *sample) packed(t ir.Type) *ir.Access {
	element, size, run := s.perThread("packed", t, zeros), t.Size()+1, s.run()
	arg := &run.Args[len(run.Args)-1]
	arg.Strides[0], arg.Offset, element.Array.Contiguous = -size, 1+size*(s.threads()-1), false
	run.Buffers[arg.Buffer] = &model.Buffer{Size: size * s.threads(), Elem: ir.U8, Contents: *counting}
	return element
}

func misaligned() *sample {
	s := newSample("misaligned", 1, 20)
	for _, t := range []ir.Type{ir.I16, ir.F32, ir.U64} {
		element := s.packed(t)
		s.Store(element, op(s.Load(element), ir.Mul, 3))
	}
	return s
}

func misalignedAtomic() *sample {
	s := newSample("misaligned atomic", 1, 20)
	element := s.packed(ir.I32)
	s.Atomic(ir.AtomicAdd, element, ir.Int(1))
	s.expect = func(o *model.Outcome) bool { return o.Unsupported != nil && o.Unsupported.Site.Span == element.Span }
	return s
}

func longSeries() *sample {
	s := newSample("long series", 1, 1)
	s.Array("partly given", ir.F64, &model.Contents{Data: encode(edgeValues(ir.F64)[:5]), Start: -3, Step: 0.1}, 33001)
	return s
}

// unsupported also has names that would be code if they left their comments.
func unsupported() *sample {
	s := newSample("unsupported\n*/ trap; \x00é", 2, 40)
	s.If(op(gridX, ir.Gt, 44), func() { s.Add(&ir.Unsupported{Reason: "a test"}) })
	s.Sync(ir.BlockScope)
	s.output("\n\ttrap;", gridX)
	return s
}

func reducingBarriers() *sample {
	s := newSample("reducing barriers", 3, 70)
	s.exitIf(op(threadX, ir.Ge, 66))
	for _, operator := range []ir.Op{ir.Add, ir.And, ir.Or} {
		s.output("result", s.reduce(operator, op(gridX, ir.Lt, 100)))
		s.Sync(ir.BlockScope)
	}
	return s
}

func gridBarriers() *sample {
	s := newSample("grid barriers", 3, 40)
	ring := s.Array("ring", ir.I64, counting, 120)
	s.exitIf(multipleOf(7, gridX))
	s.Range(s.scalar(ir.Int(4)), func(i *ir.Var, _ ir.Label) {
		other := s.Load(s.At(ring, op(op(gridX, ir.Add, 50), ir.Mod, 120)))
		s.Sync(ir.GridScope)
		s.Store(s.At(ring, gridX), op(other, ir.Add, i))
		s.Sync(ir.GridScope)
	})
	return s
}

func spinLock() *sample {
	s := newSample("spin lock", 2, 34)
	words := s.Array("lock and count", ir.I32, zeros, 2)
	lock, count := s.At(words, ir.Int(0)), s.At(words, ir.Int(1))
	s.Loop(func(spin ir.Label) {
		s.If(op(s.Atomic(ir.AtomicCAS, lock, ir.Int(1)), ir.Eq, 0), func() { s.Add(&ir.Break{Label: spin}) })
	})
	s.Add(&ir.Fence{Scope: ir.GridScope})
	s.Store(count, op(s.Load(count), ir.Add, 1))
	s.Add(&ir.Fence{Scope: ir.GridScope})
	s.Atomic(ir.AtomicExch, lock, ir.Int(0))
	return s
}

// hangs returns kernels that could hang a GPU if they were compiled plainly.
func hangs() []*sample {
	var samples []*sample
	var s *sample
	add := func(name string, timesOut bool, body func()) {
		s = newSample(name, 2, 70)
		s.options.Fuel = 100
		s.expect = func(o *model.Outcome) bool { return (o.Timeout != nil) == timesOut && len(o.Faults) == 0 }
		body()
		s.Sync(ir.BlockScope)
		s.output("done", gridX)
		samples = append(samples, s)
	}
	shuffle := func() { s.exchange(ir.ShuffleDown, ir.I64, fullMask, gridX, ir.IntOf(ir.I32, 1)) }
	barrier := func() { s.Sync(ir.BlockScope) }
	oddMasks := func() { s.Sync(ir.WarpScope).Mask = ir.NewConvert(ir.U32, op(gridX, ir.Mul, 0x1e3779b1)) }
	split := func(then, otherwise func()) { s.IfElse(multipleOf(3, threadX), then, otherwise) }
	skipping := func(waits ...func()) {
		s.Range(op(threadX, ir.Mod, 9), func(i *ir.Var, _ ir.Label) {
			for n, wait := range waits {
				s.If(multipleOf(n+2, op(threadX, ir.Add, i)), wait)
			}
		})
	}
	add("barrier skipped in a loop", false, func() { skipping(barrier) })
	add("two kinds of barrier", false, func() { split(barrier, func() { s.reduce(ir.Or, ir.Truth(true)) }) })
	add("shuffle against barrier", false, func() { split(shuffle, barrier) })
	add("every kind of wait skipped", false, func() { skipping(shuffle, barrier, oddMasks) })
	add("endless loop", true, func() { split(func() { s.Loop(func(ir.Label) {}) }, barrier) })
	add("endless waiting", true, func() { s.Loop(func(ir.Label) { split(shuffle, barrier) }) })
	add("grid against block barrier", true, func() { s.If(op(gridX, ir.Eq, 3), func() { s.Sync(ir.GridScope) }) })
	return samples
}

func kernelSamples() []*sample {
	return append(hangs(), volumeCopy(11), faultsInALoop(), nestedShortLoops(), coverage(), memorySpaces(0), memorySpaces(60000),
		misaligned(), misalignedAtomic(), longSeries(), unsupported(), reducingBarriers(), gridBarriers(), spinLock())
}
