package interp_test

import (
	"slices"
	"testing"

	"kcheck/internal/interp"
	kt "kcheck/internal/interp/kerneltest"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

var (
	search = interp.Options{Races: true}
	first  = ir.Int(0)
)

func warpOp(b *kt.Builder, op ir.WarpOp, t ir.Type, value ir.Expr, lane int64) ir.Expr {
	s := &ir.Warp{Op: op, Dst: b.Var(t), Mask: ir.IntOf(ir.U32, -1), Value: value, Lane: ir.IntOf(ir.I32, lane)}
	if op == ir.ActiveMask {
		s.Mask = nil
	}
	b.Add(s)
	return s.Dst
}

func syncReduce(b *kt.Builder, op ir.Op, predicate ir.Expr) ir.Expr {
	s := b.Sync(ir.BlockScope)
	s.Reduce, s.Predicate, s.Dst = op, predicate, b.Var(ir.I32)
	return s.Dst
}

func TestCollectives(t *testing.T) {
	odd, half := is(is(tid, ir.And, 1), ir.Eq, 1), is(tid, ir.FloorDiv, 32)
	warp := func(op ir.WarpOp, t ir.Type, value ir.Expr, lane int64) func(*kt.Builder) ir.Expr {
		return func(b *kt.Builder) ir.Expr { return warpOp(b, op, t, value, lane) }
	}
	for name, test := range map[string]struct {
		build func(*kt.Builder) ir.Expr
		want  [3]int64 // in threads 0, 31 and 33, of 36
	}{
		"index":      {warp(ir.ShuffleIndex, ir.I64, tid, 34), [3]int64{2, 2, 34}},
		"up":         {warp(ir.ShuffleUp, ir.I64, tid, 2), [3]int64{0, 29, 33}},
		"down":       {warp(ir.ShuffleDown, ir.I64, tid, 2), [3]int64{2, 31, 35}},
		"xor":        {warp(ir.ShuffleXor, ir.I64, tid, 1), [3]int64{1, 30, 32}},
		"all":        {warp(ir.VoteAll, ir.Bool, is(tid, ir.Gt, 0), 0), [3]int64{0, 0, 1}},
		"any":        {warp(ir.VoteAny, ir.Bool, is(tid, ir.Eq, 7), 0), [3]int64{1, 1, 0}},
		"equal":      {warp(ir.VoteEqual, ir.Bool, is(tid, ir.Eq, 7), 0), [3]int64{0, 0, 1}},
		"ballot":     {warp(ir.Ballot, ir.U32, odd, 0), [3]int64{0xaaaaaaaa, 0xaaaaaaaa, 0xa}},
		"match any":  {warp(ir.MatchAny, ir.U32, is(tid, ir.FloorDiv, 2), 0), [3]int64{3, 3 << 30, 3}},
		"match all":  {warp(ir.MatchAll, ir.U32, kt.Op(half, ir.Mul, tid), 0), [3]int64{1<<32 - 1, 1<<32 - 1, 0}},
		"sync count": {func(b *kt.Builder) ir.Expr { return syncReduce(b, ir.Add, odd) }, [3]int64{18, 18, 18}},
		"sync and":   {func(b *kt.Builder) ir.Expr { return syncReduce(b, ir.And, odd) }, [3]int64{0, 0, 0}},
		"sync or":    {func(b *kt.Builder) ir.Expr { return syncReduce(b, ir.Or, odd) }, [3]int64{1, 1, 1}},
		"active": {func(b *kt.Builder) ir.Expr {
			v := b.Var(ir.U32)
			b.If(odd, func() { b.Set(v, warpOp(b, ir.ActiveMask, ir.U32, nil, 0)) })
			return v
		}, [3]int64{0, 0xaaaaaaaa, 0xa}},
		"from two branches": {func(b *kt.Builder) ir.Expr {
			v := b.Var(ir.I64)
			b.IfElse(odd,
				func() { b.Set(v, warpOp(b, ir.ShuffleXor, ir.I64, ir.Int(1), 1)) },
				func() { b.Set(v, warpOp(b, ir.ShuffleXor, ir.I64, ir.Int(2), 1)) })
			return v
		}, [3]int64{1, 2, 2}},
		"partners at a barrier": {func(b *kt.Builder) ir.Expr {
			v := b.Var(ir.U32)
			b.If(odd, func() { b.Set(v, warpOp(b, ir.Ballot, ir.U32, odd, 0)) })
			b.Sync(ir.BlockScope)
			return v
		}, [3]int64{0, 0xaaaaaaaa, 0xa}},
	} {
		b := kt.Linear(1, 36)
		out := b.Array("out", ir.I64, zeros, 36)
		b.Store(b.At(out, tid), test.build(b))
		got := integers(t, b.Run(), 0)
		check(t, name, [3]int64{got[0], got[31], got[33]}, test.want)
	}
}

func TestAtomics(t *testing.T) {
	// Three threads apply 3, 4 and 5 to an element that starts at 6.
	for op, want := range map[ir.AtomicOp]int64{
		ir.AtomicAdd: 18, ir.AtomicSub: 1<<32 - 6, ir.AtomicMin: 3, ir.AtomicMax: 6, ir.AtomicNanMin: 3, ir.AtomicNanMax: 6,
		ir.AtomicAnd: 0, ir.AtomicOr: 7, ir.AtomicXor: 4, ir.AtomicInc: 2, ir.AtomicDec: 1, ir.AtomicExch: 5, ir.AtomicCAS: 6,
	} {
		b := kt.Linear(1, 3)
		b.Atomic(op, b.At(b.Array("a", ir.U32, &model.Contents{Start: 6}, 1), first), is(tid, ir.Add, 3))
		check(t, string(op), integers(t, b.Run(), 0), []int64{want})
	}
}

func increment(b *kt.Builder, a *ir.Array, i ir.Expr) {
	element := b.At(a, i)
	b.Store(element, is(b.Load(element), ir.Add, 1))
}

func TestLock(t *testing.T) {
	b := kt.Linear(3, 70)
	total, lock := b.Array("total", ir.I64, zeros, 1), b.Array("lock", ir.I32, zeros, 1)
	b.Loop(func(spin ir.Label) {
		b.If(is(b.Atomic(ir.AtomicCAS, b.At(lock, first), ir.Int(1)), ir.Eq, 0), func() { b.Add(&ir.Break{Label: spin}) })
	})
	increment(b, total, first)
	b.Atomic(ir.AtomicExch, b.At(lock, first), ir.Int(0))
	check(t, "total", integers(t, b.Run(), 0), []int64{210})
	check(t, "races", execute(t, b.Run(), traced, search).Races, nil)
}

// Each thread writes its slot, waits, and reads the slot of a partner.
func TestWhatOrdersThreads(t *testing.T) {
	syncWarp := func(mask ir.Expr) func(*kt.Builder) {
		return func(b *kt.Builder) { b.Sync(ir.WarpScope).Mask = ir.NewConvert(ir.U32, mask) }
	}
	group := func(of int64) ir.Expr { return kt.Op(ir.Int(1<<of-1), ir.Shl, is(tid, ir.And, 32-of)) }
	for name, test := range map[string]struct {
		wait   func(*kt.Builder)
		covers int64 // partners that differ in lower bits than this are ordered
	}{
		"nothing":   {func(*kt.Builder) {}, 1},
		"fence":     {func(b *kt.Builder) { b.Add(&ir.Fence{Scope: ir.GridScope}) }, 1},
		"half warp": {syncWarp(group(16)), 16},
		"by stages": {func(b *kt.Builder) {
			syncWarp(group(2))(b)
			syncWarp(kt.Op(ir.Int(5), ir.Shl, is(tid, ir.And, 29)))(b)
		}, 4},
		"warp":    {syncWarp(group(32)), 32},
		"shuffle": {func(b *kt.Builder) { warpOp(b, ir.ShuffleDown, ir.I64, tid, 1) }, 32},
		"block":   {func(b *kt.Builder) { b.Sync(ir.BlockScope) }, 64},
		"grid":    {func(b *kt.Builder) { b.Sync(ir.GridScope) }, 128},
	} {
		for _, partner := range []int64{0, 1, 3, 4, 16, 32, 64} {
			b := kt.Linear(2, 64)
			a, out := b.Array("a", ir.I64, zeros, 128), b.Array("out", ir.I64, zeros, 128)
			b.Store(b.At(a, gid), gid)
			test.wait(b)
			b.Store(b.At(out, gid), b.Load(b.At(a, is(gid, ir.Xor, partner))))
			races := execute(t, b.Run(), traced, search).Races
			if ordered := partner < test.covers; ordered != (races == nil) {
				t.Errorf("%s, partner %d: races %+v", name, partner, races)
			} else if ordered {
				check(t, name+": value read", integers(t, b.Run(), 1)[0], partner)
			}
		}
	}
}

func TestRaceReport(t *testing.T) {
	b := kt.Linear(2, 4)
	tile := b.Declare("tile", ir.Shared, ir.F32, 5)
	write, read := b.At(tile, tid), b.At(tile, is(tid, ir.Add, 1))
	b.Store(write, tid)
	b.Load(read)
	got := execute(t, b.Run(), flat.Options{Trace: true, Groups: [][]ir.Span{{read.Span}}}, search)
	check(t, "races", got.Races, []model.DataRace{{
		First:  model.Touch{Thread: threadAt(0, 1), Access: write, Kind: model.Write},
		Second: model.Touch{Thread: threadAt(0, 0), Access: read, Kind: model.Read},
		Index:  []int64{1}, Extents: []int64{5}, Count: 6,
	}})
	check(t, "threads", got.GroupThreads, []int64{8})

	pair := interp.Options{Races: true, Threads: []model.Thread{threadAt(1, 3), threadAt(1, 2)}}
	check(t, "replayed", execute(t, b.Run(), traced, pair).Races[0].Index, []int64{3})
}

func TestKindsOfRace(t *testing.T) {
	type summary struct{ races, sameValue, madeUp bool }
	for name, test := range map[string]struct {
		build func(b *kt.Builder, a *ir.Array)
		want  summary
	}{
		"increment":  {func(b *kt.Builder, a *ir.Array) { increment(b, a, first) }, summary{races: true}},
		"own slot":   {func(b *kt.Builder, a *ir.Array) { increment(b, a, gid) }, summary{}},
		"blocks":     {func(b *kt.Builder, a *ir.Array) { b.Store(b.At(a, tid), gid) }, summary{races: true}},
		"same value": {func(b *kt.Builder, a *ir.Array) { b.Store(b.At(a, tid), tid) }, summary{races: true, sameValue: true}},
		"atomics": {func(b *kt.Builder, a *ir.Array) {
			b.Atomic(ir.AtomicAdd, b.At(a, first), tid)
			b.Atomic(ir.AtomicMax, b.At(a, first), tid)
		}, summary{}},
		"atomic and read": {func(b *kt.Builder, a *ir.Array) {
			b.Atomic(ir.AtomicAdd, b.At(a, first), tid)
			b.Load(b.At(a, first))
		}, summary{races: true}},
		"store and atomic": {func(b *kt.Builder, a *ir.Array) {
			b.If(is(gid, ir.Eq, 0), func() { b.Store(b.At(a, first), tid) })
			b.Sync(ir.BlockScope)
			b.Atomic(ir.AtomicAdd, b.At(a, first), tid)
		}, summary{races: true}},
		"made-up index": {func(b *kt.Builder, a *ir.Array) {
			b.Store(b.At(a, b.Load(b.At(b.Array("to", ir.I64, nil, 8), gid))), gid)
		}, summary{races: true, madeUp: true}},
		"skipped index": {func(b *kt.Builder, a *ir.Array) {
			b.Store(b.At(a, b.Load(b.At(b.Array("to", ir.I64, arange, 4), gid))), gid)
		}, summary{}},
		"one array twice": {func(b *kt.Builder, a *ir.Array) {
			alias := b.Array("alias", ir.I64, zeros, 8)
			b.Run().Args[1].Buffer = 0
			b.Store(b.At(a, gid), b.Load(b.At(alias, is(gid, ir.Sub, 1))))
		}, summary{races: true}},
	} {
		b := kt.Linear(2, 4)
		test.build(b, b.Array("a", ir.I64, zeros, 8))
		var got summary
		for _, race := range execute(t, b.Run(), traced, search).Races {
			got = summary{true, race.SameValue, race.MadeUp.Any()}
		}
		check(t, name, got, test.want)
	}
}

func TestBarrierFaults(t *testing.T) {
	low := is(tid, ir.Lt, 2)
	for name, test := range map[string]struct {
		build func(b *kt.Builder, sync, work func())
		want  string
	}{
		"uniform": {func(b *kt.Builder, sync, work func()) { b.If(is(gid, ir.Lt, 4), sync); work() }, ""},
		"two":     {func(b *kt.Builder, sync, _ func()) { b.IfElse(low, sync, sync) }, "elsewhere"},
		"skipped": {func(b *kt.Builder, sync, work func()) { b.If(low, sync); work() }, "work"},
		"to end":  {func(b *kt.Builder, sync, work func()) { work(); b.If(low, sync) }, "bypass"},
		"to last return": {func(b *kt.Builder, sync, _ func()) {
			b.If(low, sync)
			b.Add(&ir.Exit{})
		}, "bypass"},
		"returned": {func(b *kt.Builder, sync, work func()) {
			b.If(low, func() { work(); b.Add(&ir.Exit{}) })
			sync()
			work()
		}, ""},
		"returned from else": {func(b *kt.Builder, sync, work func()) {
			b.IfElse(low, sync, func() { work(); b.Add(&ir.Exit{}) })
			work()
		}, ""},
		"returned in loop": {func(b *kt.Builder, sync, work func()) {
			b.Range(ir.Int(3), func(i *ir.Var, _ ir.Label) {
				work()
				b.If(kt.Op(i, ir.Eq, tid), func() { b.Add(&ir.Exit{}) })
				sync()
			})
		}, ""},
		"continue": {func(b *kt.Builder, sync, _ func()) {
			b.Range(ir.Int(4), func(i *ir.Var, loop ir.Label) {
				b.If(kt.Op(i, ir.Eq, tid), func() { b.Add(&ir.Continue{Label: loop}) })
				sync()
			})
		}, "iteration"},
		"uneven trips": {func(b *kt.Builder, sync, work func()) {
			b.For(tid, ir.Int(6), ir.Int(4), func(*ir.Var, ir.Label) { sync() })
			work()
		}, "work"},
		"even trips": {func(b *kt.Builder, sync, work func()) {
			b.For(tid, ir.Int(8), ir.Int(4), func(*ir.Var, ir.Label) { b.If(low, work); sync() })
			work()
		}, ""},
	} {
		b := kt.Linear(2, 4)
		out := b.Array("out", ir.I64, zeros, 8)
		test.build(b, func() { b.Sync(ir.BlockScope) }, func() { b.Store(b.At(out, gid), tid) })
		outcome, got := execute(t, b.Run(), traced, search), ""
		if all := slices.Concat(outcome.Divergences, outcome.Bypasses); all != nil {
			switch d := all[0]; {
			case d.Waiter == d.Other || d.Waiter.Block != d.Other.Block:
				got = "wrong threads"
			case outcome.Divergences == nil:
				got = "bypass"
			case d.Work != nil:
				got = "work"
			case d.OtherBarrier == d.Barrier:
				got = "iteration"
			default:
				got = "elsewhere"
			}
		}
		check(t, name, got, test.want)
	}
}

func TestUnwrittenSlot(t *testing.T) {
	for _, reads := range []int64{6, 8} {
		b := kt.Linear(1, 8)
		tile, exit := b.Declare("tile", ir.Shared, ir.F32, 8), &ir.Exit{Span: b.Span()}
		b.If(is(tid, ir.Ge, 6), func() { b.Add(exit) })
		b.Store(b.At(tile, tid), tid)
		barrier := b.Sync(ir.BlockScope)
		var read *ir.Access
		b.Range(ir.Int(reads), func(i *ir.Var, _ ir.Label) {
			read = b.At(tile, i)
			b.Load(read)
		})
		var want []model.UnwrittenRead
		if reads > 6 {
			want = []model.UnwrittenRead{{
				Reader: model.Touch{Access: read}, Index: []int64{6}, Extents: []int64{8},
				Barrier: barrier, Departed: threadAt(0, 6), Exit: exit.Span, Count: 12,
			}}
		}
		check(t, "unwritten", execute(t, b.Run(), traced, search).Unwritten, want)
	}
}

func TestLargeLocalArrayIsFreshInEachBlock(t *testing.T) {
	const blocks, threads = 40, 3
	b := kt.Linear(blocks, threads)
	out, scratch := b.Array("out", ir.I64, zeros, blocks*threads), b.Declare("scratch", ir.Local, ir.I64, 1500)
	for _, at := range []int64{0, 700, 1499} {
		increment(b, scratch, ir.Int(at))
		b.Store(b.At(out, gid), kt.Op(b.Load(b.At(out, gid)), ir.Add, b.Load(b.At(scratch, ir.Int(at)))))
	}
	check(t, "sums", integers(t, b.Run(), 0), slices.Repeat([]int64{3}, blocks*threads))
}
