package gpu_test

import (
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// This file makes samples of faults, memory spaces and synchronisation.

func volumeCopy(size int64) *sample {
	s := newSample("volume copy", 1, 1)
	blocks := (size + 7) / 8
	s.Grid, s.Block = model.Dim3{blocks, blocks, blocks}, model.Dim3{8, 8, 8}
	v, index := s.variable(ir.F32), []ir.Expr{position(0), position(1), position(2)}
	read := s.at(s.array("source", ir.F32, counting, size, size, size), index...)
	write := s.at(s.array("target", ir.F32, model.Contents{}, size, size, size), index...)
	s.options.Groups = [][]ir.Span{{read.Span, write.Span}}
	return s.add(&ir.Load{Dst: v, Access: read}, &ir.Store{Access: write, Value: v})
}

func faultsInALoop() *sample {
	s := newSample("faults in a loop", 3, 40)
	data, v := s.array("data", ir.I64, counting, 100), s.variable(ir.I64)
	s.add(s.loop(ir.Int(-2), ir.Int(3), func(i ir.Expr) []ir.Stmt {
		near := s.at(data, op(gridX, ir.Add, i))
		s.options.Wraps = []ir.Span{near.Span}
		return []ir.Stmt{
			&ir.Load{Dst: v, Access: near},
			&ir.Load{Dst: v, Access: s.at(data, op(op(v, ir.Sub, 1), ir.Mul, -0x123456789))},
		}
	}))
	return s.add(s.output("last", v))
}

func coverage() *sample {
	s := newSample("coverage", 2, 33)
	s.options.Cover = s.array("covered", ir.I16, model.Contents{}, 10, 9)
	return s.add(&ir.Store{Access: s.at(s.options.Cover, op(gridX, ir.FloorDiv, 8), op(gridX, ir.Mod, 8)), Value: ir.IntOf(ir.I16, 7)})
}

func memorySpaces(sharedBytes int64) *sample {
	s := newSample("memory spaces", 2, 48)
	s.SharedBytes = sharedBytes
	table := s.declare(ir.Constant, "table", ir.I16, 14)
	table.Data = encode(edgeValues(ir.I16))
	v := s.variable(ir.I16)
	for _, array := range []*ir.Array{
		s.declare(ir.Shared, "small", ir.I16, 3), s.declare(ir.Shared, "tile", ir.I16, 47),
		s.declare(ir.DynamicShared, "dynamic", ir.I16), s.declare(ir.Local, "local", ir.I16, 50),
	} {
		s.add(&ir.Load{Dst: v, Access: s.at(table, op(gridX, ir.Mod, 14))},
			when(op(threadX, ir.Ne, 5), &ir.Store{Access: s.at(array, threadX), Value: v}), s.barrier(ir.BlockScope),
			&ir.Load{Dst: v, Access: s.at(array, op(threadX, ir.Sub, 1))}, s.output("from "+array.Name, v))
	}
	return s.add(&ir.Fence{Scope: ir.BlockScope}, &ir.Fence{Scope: ir.GridScope})
}

// packed makes the last argument a reversed field of packed records.
func (s *sample) packed(t ir.Type) *ir.Access {
	element, size := s.perThread("packed", t), t.Size()+1
	arg := &s.Args[len(s.Args)-1]
	arg.Strides[0], arg.Offset = -size, 1+size*(s.threads()-1)
	s.Buffers[arg.Buffer] = &model.Buffer{Size: size * s.threads(), Elem: ir.U8, Contents: counting}
	return element
}

func misaligned() *sample {
	s := newSample("misaligned", 1, 20)
	for _, t := range []ir.Type{ir.I16, ir.F32, ir.U64} {
		element, v := s.packed(t), s.variable(t)
		s.add(&ir.Load{Dst: v, Access: element}, &ir.Store{Access: element, Value: op(v, ir.Mul, 3)})
	}
	return s
}

func misalignedAtomic() *sample {
	s := newSample("misaligned atomic", 1, 20)
	element := s.packed(ir.I32)
	s.expect = func(o *model.Outcome) bool { return o.Unsupported != nil && o.Unsupported.Site.Span == element.Span }
	return s.add(&ir.Atomic{Op: ir.AtomicAdd, Access: element, Value: ir.IntOf(ir.I32, 1)})
}

func longSeries() *sample {
	s := newSample("long series", 1, 1)
	s.array("partly given", ir.F64, model.Contents{Data: encode(edgeValues(ir.F64)[:5]), Start: -3, Step: 0.1}, 33001)
	return s
}

func unsupported() *sample {
	s := newSample("unsupported\n*/ trap; \x00é", 2, 40)
	return s.add(when(op(gridX, ir.Gt, 44), &ir.Unsupported{Site: s.site(), Reason: "a test"}), s.barrier(ir.BlockScope), s.output("\n\ttrap;", gridX))
}

func reducingBarriers() *sample {
	s := newSample("reducing barriers", 3, 70)
	s.add(when(op(threadX, ir.Ge, 66), &ir.Exit{}))
	for _, reduce := range []ir.Op{ir.Add, ir.And, ir.Or} {
		result := s.variable(ir.I32)
		s.add(&ir.Barrier{Site: s.site(), Scope: ir.BlockScope, Reduce: reduce, Predicate: op(gridX, ir.Lt, 100), Dst: result},
			s.barrier(ir.BlockScope), s.output("result", result))
	}
	return s
}

func gridBarriers() *sample {
	s := newSample("grid barriers", 3, 40)
	ring, v := s.array("ring", ir.I64, counting, 120), s.variable(ir.I64)
	return s.add(when(multipleOf(7, gridX), &ir.Exit{}), s.loop(ir.Int(0), s.scalar(ir.Int(4)), func(i ir.Expr) []ir.Stmt {
		return []ir.Stmt{
			&ir.Load{Dst: v, Access: s.at(ring, op(op(gridX, ir.Add, 50), ir.Mod, 120))}, s.barrier(ir.GridScope),
			&ir.Store{Access: s.at(ring, gridX), Value: op(v, ir.Add, i)}, s.barrier(ir.GridScope),
		}
	}))
}

func spinLock() *sample {
	s := newSample("spin lock", 2, 34)
	words, v := s.array("lock and count", ir.I32, model.Contents{}, 2), s.variable(ir.I32)
	lock, count, zero, one := s.at(words, ir.Int(0)), s.at(words, ir.Int(1)), ir.IntOf(ir.I32, 0), ir.IntOf(ir.I32, 1)
	spin := s.forever(&ir.Atomic{Dst: v, Op: ir.AtomicCAS, Access: lock, Expected: zero, Value: one})
	spin.Body = append(spin.Body, when(op(v, ir.Eq, 0), &ir.Break{Label: spin.Label}))
	return s.add(spin, &ir.Fence{Scope: ir.GridScope},
		&ir.Load{Dst: v, Access: count}, &ir.Store{Access: count, Value: op(v, ir.Add, 1)},
		&ir.Fence{Scope: ir.GridScope}, &ir.Atomic{Op: ir.AtomicExch, Access: lock, Value: zero})
}

// hangs returns kernels that are undefined in CUDA, or would never end.
func hangs() []*sample {
	var samples []*sample
	add := func(name string, timesOut bool, body func(s *sample) ir.Stmt) {
		s := newSample(name, 2, 70)
		s.options.Fuel = 100
		s.expect = func(o *model.Outcome) bool { return (o.Timeout != nil) == timesOut && len(o.Faults) == 0 }
		samples = append(samples, s.add(body(s), s.barrier(ir.BlockScope), s.output("done", gridX)))
	}
	shuffle := func(s *sample) ir.Stmt {
		return &ir.Warp{Site: s.site(), Op: ir.ShuffleDown, Dst: s.variable(ir.I64), Mask: fullMask, Value: gridX, Lane: ir.IntOf(ir.I32, 1)}
	}
	split := func(then, otherwise ir.Stmt) ir.Stmt {
		return &ir.If{Cond: multipleOf(3, threadX), Then: []ir.Stmt{then}, Else: []ir.Stmt{otherwise}}
	}
	skipping := func(s *sample, waits ...ir.Stmt) ir.Stmt {
		return s.loop(ir.Int(0), op(threadX, ir.Mod, 9), func(i ir.Expr) (body []ir.Stmt) {
			for n, wait := range waits {
				body = append(body, when(multipleOf(n+2, op(threadX, ir.Add, i)), wait))
			}
			return body
		})
	}
	add("barrier skipped in a loop", false, func(s *sample) ir.Stmt { return skipping(s, s.barrier(ir.BlockScope)) })
	add("two kinds of barrier", false, func(s *sample) ir.Stmt {
		return split(s.barrier(ir.BlockScope), &ir.Barrier{Site: s.site(), Scope: ir.BlockScope, Reduce: ir.Or, Predicate: ir.Truth(true), Dst: s.variable(ir.I32)})
	})
	add("shuffle against barrier", false, func(s *sample) ir.Stmt { return split(shuffle(s), s.barrier(ir.BlockScope)) })
	add("every kind of wait skipped", false, func(s *sample) ir.Stmt {
		odd := &ir.Barrier{Site: s.site(), Scope: ir.WarpScope, Mask: ir.NewConvert(ir.U32, op(gridX, ir.Mul, 0x9e3779b1))}
		return skipping(s, shuffle(s), s.barrier(ir.BlockScope), odd)
	})
	add("endless loop", true, func(s *sample) ir.Stmt { return when(multipleOf(5, threadX), s.forever()) })
	add("endless waiting", true, func(s *sample) ir.Stmt { return s.forever(split(shuffle(s), s.barrier(ir.BlockScope))) })
	add("grid against block barrier", true, func(s *sample) ir.Stmt { return when(op(gridX, ir.Eq, 3), s.barrier(ir.GridScope)) })
	return samples
}

func kernelSamples() []*sample {
	return append(hangs(), volumeCopy(11), faultsInALoop(), coverage(), memorySpaces(0), memorySpaces(60000), misaligned(),
		misalignedAtomic(), longSeries(), unsupported(), reducingBarriers(), gridBarriers(), spinLock())
}
