package lower

import (
	"fmt"
	"maps"
	"testing"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

const scaleSource = `
@cuda.jit(device=True)
def limit():
    return N

@cuda.jit
def scale(a, b, n):
    i = cuda.grid(1)
    if i < n and i < N and i < limit():
        a[i, 0] = b[i, 0]
`

func typed(types ...string) []model.Value {
	var values []model.Value
	for _, text := range types {
		values = append(values, typedValue("arg", text))
	}
	return values
}

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func paramNames(k *ir.Kernel) (names []string) {
	for _, p := range k.Params {
		names = append(names, p.Name)
	}
	return names
}

func TestLaunchesAreGroupedByTypesAndCapturedValues(t *testing.T) {
	f := parseFixture(t, "N = 8\n"+scaleSource)
	k := f.kernels[0]
	first := launchOf(k, typed("float32[4,4]", "float32[4,4]", "int64")...)
	otherSizes := launchOf(k, typed("float32[9,1]", "float32[2,2]", "int64")...)
	otherTypes := launchOf(k, typed("float64[4,4]", "float32[4,4]", "int64")...)
	otherCapture := launchOf(k, first.Args...)
	otherCapture.Func = &model.Function{Def: k.Func.Def, Captured: maps.Clone(k.Func.Captured)}
	otherCapture.Func.Captured["N"] = model.Scalar{Expr: ir.Int(9)}
	invalid := launchOf(k, first.Args...)
	invalid.Invalid = true

	var counts []int
	for _, instance := range f.instances(t, k, first, otherTypes, invalid, otherSizes, launchOf(k, first.Args[:2]...), otherCapture) {
		counts = append(counts, len(instance.Bindings))
	}
	wantText(t, counts, "[2 1 1]")

	alone := f.instances(t, k, invalid)
	if len(alone) != 1 || alone[0].Bindings != nil || !alone[0].IR.Params[0].Guessed {
		t.Errorf("with no valid launch, got %+v", alone)
	}
}

func TestCapturedSymbolIsOneParameter(t *testing.T) {
	f := parseFixture(t, "N = 'int64'\n"+scaleSource)
	binding := f.lower(t, f.kernels[0]).Bindings[0]
	wantText(t, paramNames(binding.IR), "[a b n N]")
	if binding.Args[3] != f.globals["N"] {
		t.Errorf("N is bound to %v", binding.Args[3])
	}
}

func TestOneShapeGetsOneSetOfSymbols(t *testing.T) {
	f := parseFixture(t, "N = 8\n"+scaleSource)
	rows, size := hidden("rows", ir.I64), hidden("size", ir.I64)
	shape := &model.Shape{Open: true, Extents: []ir.Expr{rows}, Size: size, Source: ir.Input}
	launch := launchOf(f.kernels[0], &model.Array{Shape: shape}, model.Unknown{Array: &model.Array{Shape: shape}}, model.Unknown{})
	binding := f.instances(t, f.kernels[0], launch)[0].Bindings[0]

	a, b := binding.Args[0].(*model.Array).Shape.Extents, binding.Args[1].(*model.Array).Shape.Extents
	if a[0] != rows || b[0] != rows || a[1] != b[1] || a[1].(*ir.Symbol).Source != ir.Input {
		t.Errorf("the extents are %v and %v", a, b)
	}
	wantText(t, binding.Facts, "[size == (rows * a.shape[1])]")
	if n := binding.Args[2].(model.Scalar).Expr.(*ir.Symbol); !n.Source.IsHidden() || n.T != ir.I64 {
		t.Errorf("n is bound to %+v", *n)
	}
}

func TestDeclaredTypesWin(t *testing.T) {
	f := parseFixture(t, "N = 8\n"+scaleSource)
	k := f.kernels[0]
	k.Func.Signatures = [][]model.Value{typed("float32[:,:]", "float32[:,:]", "int32"), typed("float64[:,:]", "float64[:,:]", "int16")}
	if alone := f.instances(t, k); len(alone) != 2 {
		t.Errorf("got %d instances for two signatures", len(alone))
	}
	launch := launchOf(k, typedValue("a", "float64[3,5]"), model.Unknown{}, model.Scalar{Expr: ir.Int(1<<16 + 7)})
	binding := f.instances(t, k, launch)[0].Bindings[0]
	wantText(t, binding.Args[0].(*model.Array).Shape.Extents, "[3 5]")
	wantText(t, binding.Args[2].(model.Scalar).Expr, "7")
	if binding.IR.Params[1].Guessed {
		t.Error("a declared type is marked as guessed")
	}
}

func TestTuplesAndComplexScalarsAreFlattened(t *testing.T) {
	f := parseFixture(t, "@cuda.jit\ndef k(dims, z, *rest): pass")
	launch := launchOf(f.kernels[0], typed("int64;float32[2]", "complex64", "int8", "None")...)
	wantText(t, paramNames(f.instances(t, f.kernels[0], launch)[0].IR), "[dims[0] dims[1] z.real z.imag rest[0]]")
}

func TestCapturedArrays(t *testing.T) {
	f := parseFixture(t, "HOST = 'int8[3]'\nDEVICE = 'int8[3]'\n@cuda.jit\ndef k(): DEVICE[0] = HOST[1]")
	f.globals["HOST"].(*model.Array).Contents = &model.Contents{Data: []byte{9}, Start: 1, Step: 2}
	f.globals["DEVICE"].(*model.Array).OnDevice = true
	kernel := f.lower(t, f.kernels[0]).IR
	wantText(t, paramNames(kernel), "[DEVICE]")
	wantText(t, []any{kernel.Arrays[1].Space, kernel.Arrays[1].Data}, "[constant [9 3 5]]")
}

func TestGufuncRunsOncePerLoopElement(t *testing.T) {
	f := parseFixture(t, `
@guvectorize("(n),(n),()->()")
def dot(rows: "int64[:]", weights: "int64[:]", bias: "int64", out: "int64[:]"):
    out[0] = bias
    for k in range(len(rows)):
        out[0] += rows[k] * weights[k]
`)
	args := typed("int64[2,2,3]", "int64[3]", "int64[2,2]")
	for _, arg := range args {
		arg.(*model.Array).Contents = &model.Contents{Step: 1}
	}
	launch := launchOf(f.kernels[0], args...)
	launch.ForAll, launch.Block[0] = ir.Int(4), ir.Int(32)
	wantText(t, execute(t, f.instances(t, f.kernels[0], launch)[0].Bindings[0])["dot.out"], "[5 15 25 35]")
}

func TestVectorizeStoresItsResult(t *testing.T) {
	f := parseFixture(t, "@vectorize\ndef add(x: 'int32', y: 'int32'): return x + y")
	k := f.kernels[0]
	k.Func.Results = []*model.DType{model.ScalarDType(ir.I8)}
	x := typedValue("x", "int32[3]").(*model.Array)
	x.Contents = &model.Contents{Step: 1}
	launch := launchOf(k, x, model.Scalar{Expr: ir.Int(126)})
	launch.ForAll, launch.Block[0] = ir.Int(3), ir.Int(32)
	wantText(t, execute(t, f.instances(t, k, launch)[0].Bindings[0])["add.out"], "[126 127 -128]")
}

func TestSitesNameTheSource(t *testing.T) {
	f := parseFixture(t, `
@cuda.jit(device=True)
def bump(row, j):
    row[j + 1] += 1

@cuda.jit
def k(a: "int32[:,:]", i: "int64"):
    if 0 <= i < 4:
        bump(a[i], 2)
`)
	text := func(s ir.Span) string { return f.file.Text(s.Pos, s.End) }
	guard := f.lower(t, f.kernels[0]).IR.Body[0].(*ir.If)
	wantText(t, text(guard.Cond.(*ir.Binary).Y.(*ir.Binary).Span), "i < 4")
	access := ir.Accessed(guard.Then[0])
	if ir.Accessed(guard.Then[1]) != access {
		t.Error("the load and the store of += have different accesses")
	}
	wantText(t, []string{text(access.Span), access.Name, text(access.Calls[0].Span)}, "[row[j + 1] row bump(a[i], 2)]")
	for i, want := range []string{"[a 0 i 0]", "[row 0 j + 1 1]"} {
		axis := access.Axes[i]
		wantText(t, []any{axis.View, axis.Number, axis.Text, axis.Root}, want)
	}
}
