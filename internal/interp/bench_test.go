package interp_test

import (
	"testing"

	"kcheck/internal/interp"
	kt "kcheck/internal/interp/kerneltest"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// tiledMatmul multiplies square matrices in tiles of 16x16.
func tiledMatmul(n int64) *model.Run {
	const side = 16
	b := kt.New(model.Dim3{n / side, n / side, 1}, model.Dim3{side, side, 1})
	left, right, out := b.Array("left", ir.F32, arange, n, n), b.Array("right", ir.F32, arange, n, n), b.Array("out", ir.F32, zeros, n, n)
	rows, cols := b.Declare("rows", ir.Shared, ir.F32, side, side), b.Declare("cols", ir.Shared, ir.F32, side, side)
	x, y, tx, ty := b.Let(kt.Grid(0)), b.Let(kt.Grid(1)), b.Let(tid), b.Let(kt.Read(ir.ThreadIdx, 1))
	sum := b.Var(ir.F32)
	b.Range(kt.Read(ir.GridDim, 0), func(tile *ir.Var, _ ir.Label) {
		b.Store(b.At(rows, ty, tx), b.Load(b.At(left, y, kt.Op(tx, ir.Add, is(tile, ir.Mul, side)))))
		b.Store(b.At(cols, ty, tx), b.Load(b.At(right, kt.Op(ty, ir.Add, is(tile, ir.Mul, side)), x)))
		b.Sync(ir.BlockScope)
		b.Range(ir.Int(side), func(k *ir.Var, _ ir.Label) {
			b.Set(sum, kt.Op(sum, ir.Add, kt.Op(b.Load(b.At(rows, ty, k)), ir.Mul, b.Load(b.At(cols, k, tx)))))
		})
		b.Sync(ir.BlockScope)
	})
	b.Store(b.At(out, y, x), sum)
	return b.Run()
}

func TestTiledMatmul(t *testing.T) {
	const n = 32
	run := tiledMatmul(n)
	var want int64
	for k := range int64(n) {
		want += (n + k) * (k*n + 17)
	}
	check(t, "out[1, 17]", integers(t, run, 2)[n+17], want)
	check(t, "outcome", execute(t, run, traced, search), &model.Outcome{GroupThreads: []int64{}})
}

func BenchmarkRun(b *testing.B) {
	good, _ := volumeCopy(100, true)
	bad, _ := volumeCopy(100, false)
	matmul := tiledMatmul(128)
	for _, test := range []struct {
		name    string
		run     *model.Run
		compile flat.Options
		options interp.Options
	}{
		{"volume", good, flat.Options{}, interp.Options{}},
		{"volume kept", good, flat.Options{}, interp.Options{KeepBuffers: true}},
		{"volume unguarded", bad, flat.Options{}, interp.Options{}},
		{"volume races", good, traced, search},
		{"matmul", matmul, flat.Options{}, interp.Options{}},
		{"matmul races", matmul, traced, search},
		{"witness", bad, traced, interp.Options{Threads: []model.Thread{threadAt(12, 4)}, Steps: 1 << 20}},
	} {
		b.Run(test.name, func(b *testing.B) {
			program := interp.Compile(test.run.Kernel, test.compile)
			for b.Loop() {
				if _, err := program.Run(b.Context(), test.run, test.options); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// longKernel repeats a guarded gather in a loop, as heavy inlining would.
func longKernel(pieces int) *ir.Kernel {
	b := kt.Linear(1, 1)
	a := b.Array("a", ir.I64, nil, 8, 8)
	for range pieces {
		x := b.Load(b.At(a, tid, gid))
		b.If(is(x, ir.Lt, 0), func() { b.Add(&ir.Exit{}) })
		b.Range(x, func(i *ir.Var, _ ir.Label) { b.Store(b.At(a, x, i), b.Let(kt.Op(x, ir.Add, i))) })
	}
	return b.Run().Kernel
}

func BenchmarkCompile(b *testing.B) {
	for _, test := range []struct {
		name   string
		kernel *ir.Kernel
	}{{"matmul", tiledMatmul(16).Kernel}, {"long", longKernel(2000)}} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				interp.Compile(test.kernel, traced)
			}
		})
	}
}
