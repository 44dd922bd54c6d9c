package ptx_test

import (
	"strings"
	"testing"

	"kcheck/internal/interp/kerneltest"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/verify/internal/ptx"
)

// What the code does is tested in package gpu. These tests are about its form.

func compile(t *testing.T, options ptx.Options, build func(b *kerneltest.Builder, data *ir.Array)) string {
	t.Helper()
	b := kerneltest.Linear(4, 32)
	build(b, b.Array("data", ir.F64, nil, 1000))
	module, err := ptx.Compile(flat.Compile(b.Run().Kernel, flat.Options{}), b.Run(), options)
	if err != nil {
		t.Fatal(err)
	}
	return module.Text
}

func TestTargetRisesOnlyByNeed(t *testing.T) {
	store := func(b *kerneltest.Builder, data *ir.Array) { b.Store(b.At(data, kerneltest.Grid(0)), ir.Int(1)) }
	add := func(b *kerneltest.Builder, data *ir.Array) { b.Atomic(ir.AtomicAdd, b.At(data, ir.Int(0)), ir.Int(1)) }
	barrier := func(b *kerneltest.Builder, _ *ir.Array) { b.Sync(ir.BlockScope) }
	for _, test := range []struct {
		build      func(*kerneltest.Builder, *ir.Array)
		capability int
		want       string
	}{
		{store, 90, ".version 4.0\n.target sm_50"},
		{add, 52, ".version 4.0\n.target sm_50"},
		{add, 90, ".version 5.0\n.target sm_60"},
		{barrier, 61, ".version 6.0\n.target sm_50"},
		{barrier, 0, ".version 6.0\n.target sm_70"},
	} {
		if text := compile(t, ptx.Options{Capability: test.capability}, test.build); !strings.Contains(text, test.want) {
			t.Errorf("capability %d: want %q in\n%.120s", test.capability, test.want, text)
		}
	}
}

// The launch has 128 threads for 1000 elements, so ranges could prove the check.
func TestScreeningKeepsChecksAndNarrowsThem(t *testing.T) {
	text := compile(t, ptx.Options{Screen: true}, func(b *kerneltest.Builder, data *ir.Array) {
		b.Store(b.At(data, kerneltest.Grid(0)), ir.Int(1))
	})
	if !strings.Contains(text, "setp.lt.u32") || !strings.Contains(text, "bra ALARM") || strings.Contains(text, "report") {
		t.Errorf("got:\n%s", text)
	}
}

func TestScreeningUnrollsShortLoops(t *testing.T) {
	text := compile(t, ptx.Options{Screen: true}, func(b *kerneltest.Builder, data *ir.Array) {
		b.For(ir.Int(9), ir.Int(0), ir.Int(-3), func(i *ir.Var, _ ir.Label) {
			b.Range(ir.Int(4), func(j *ir.Var, _ ir.Label) { b.Store(b.At(data, kerneltest.Op(i, ir.Add, j)), i) })
		})
	})
	if stores := strings.Count(text, "st.global"); stores != 3*4 {
		t.Errorf("%d stores in:\n%s", stores, text)
	}
}
