package manual

import (
	"reflect"
	"strings"
	"testing"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

func TestValues(t *testing.T) {
	f64 := func(v float64) ir.Expr { return ir.FloatOf(ir.F64, v) }
	columns := model.NewArray(model.ScalarDType(ir.I16), []int64{3, 5}, []int64{2, 6})
	columns.Contents = &model.Contents{Step: 1}
	for text, want := range map[string]model.Value{
		"-3":                          model.Scalar{Expr: ir.Int(-3)},
		"True":                        model.Scalar{Expr: ir.Truth(true)},
		"None":                        model.None{},
		"uint8(259)":                  model.Scalar{Expr: ir.IntOf(ir.U8, 3), NumPy: true},
		"1-2.5j":                      model.Scalar{Expr: f64(1), Imag: f64(-2.5)},
		"(2, 1e3)":                    model.Tuple{Items: []model.Value{model.Scalar{Expr: ir.Int(2)}, model.Scalar{Expr: f64(1000)}}},
		"float32[4, 2]":               model.NewArray(model.ScalarDType(ir.F32), []int64{4, 2}, []int64{8, 4}),
		"arange(fortran(int16[3,5]))": columns,
	} {
		spec, err := Parse(Flags{Args: []string{"a=" + text, "alias=a"}})
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if !reflect.DeepEqual(spec.args["a"], want) || !reflect.DeepEqual(spec.args["alias"], want) {
			t.Errorf("%s: got %+v, want %+v", text, spec.args["a"], want)
		}
	}
}

var badArgs = map[string]string{
	"a":                       "NAME=VALUE",
	"a=":                      "expected a number",
	"a=b":                     "expected a number",
	"a=float32[-1]":           "expected a number",
	"a=float32[n]":            "expected a number",
	"a=int32(1j)":             "expected a number",
	"a=open('f')":             "`open` is not a dtype",
	"a=zeros(eye(int8[2]))":   "`eye` is not one of",
	"a=ones(complex64[2])":    "only arrays of real numbers",
	"a=xoroshiro128p[2, 2]":   "one axis",
	"a=123456789012345678901": "expected a number",
}

func TestBadValues(t *testing.T) {
	for arg, want := range badArgs {
		if _, err := Parse(Flags{Args: []string{arg}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", arg, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for arg := range badArgs {
		f.Add(arg, "16x16")
	}
	f.Add("a=(ones(fortran(int8[2,3])), complex64(-1+2j), -inf)", "(1, 2, 3)")
	f.Fuzz(func(t *testing.T, arg, grid string) {
		spec, err := Parse(Flags{Args: []string{arg}, Grid: grid})
		if err == nil && (len(spec.args) != 1 || spec.grid != nil && min(spec.grid[0], spec.grid[1], spec.grid[2]) < 1) {
			t.Errorf("accepted %q and %q as %+v", arg, grid, spec)
		}
	})
}

func TestOutputsGathersAView(t *testing.T) {
	backwards := model.NewArray(model.ScalarDType(ir.U8), []int64{3}, []int64{-2})
	backwards.Offset = ir.Int(4)
	args := []model.Value{backwards}
	binding := &model.Binding{Launch: &model.Launch{Args: args}, Args: args}
	got := Outputs(binding, []string{"a"}, &model.Run{Args: make([]model.Argument, 1)}, [][]byte{[]byte("abcde")})
	if string(got["a"].Data) != "eca" {
		t.Errorf("got %q", got["a"].Data)
	}
}
