package lower

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-python/gpython/py"
	_ "github.com/go-python/gpython/stdlib"

	"kcheck/internal/interp"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// Each kernel in testdata/run takes only arrays. It is run here and by an
// oracle, which prints a line for each array: "kernel.name" and its elements.

// tolerance bounds the relative error of floats. Integers must be equal.
const tolerance = 1e-6

func TestMatchesGPython(t *testing.T) {
	compareWithGPython(t, readFixture(t, "testdata/run/python.py"), 2, 4)
}

func compareWithGPython(t *testing.T, f *fixture, blocks, threads int64) {
	script := "class CUDA:\n def grid(self, n): return thread\ncuda = CUDA()\n" +
		regexp.MustCompile(`from numba .*|@cuda.*`).ReplaceAllString(f.file.Source, "") + "\nreport = ''\n"
	for _, k := range f.kernels {
		var names, lists []string
		for i, param := range f.lower(t, k).IR.Params {
			names = append(names, fmt.Sprintf("'%s.%s'", k.Name, param.Name))
			lists = append(lists, strings.Join(strings.Fields(fmt.Sprint(initialElements(i, f.args[k][i].(*model.Array)))), ","))
		}
		script += fmt.Sprintf("arrays = [%s]\nfor thread in range(%d): %s(*arrays)\n", strings.Join(lists, ","), blocks*threads, k.Name) +
			fmt.Sprintf("for name, array in zip([%s], arrays):\n", strings.Join(names, ",")) +
			" report += name\n for v in array: report += ' ' + repr(v)\n report += '\\n'\n"
	}
	code, err := py.Compile(script, "python.py", py.ExecMode, 0, true)
	if err != nil {
		t.Fatal(err)
	}
	vm := py.NewContext(py.DefaultContextOpts())
	defer vm.Close()
	module, err := py.RunCode(vm, code, "python.py", nil)
	if err != nil {
		t.Fatal(err)
	}
	compareRuns(t, f, blocks, threads, string(module.Globals["report"].(py.String)))
}

func TestMatchesSimulator(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"testdata/run/python.py", "testdata/run/cooperative.py"} {
		compareRuns(t, readFixture(t, path), 2, 4, runNumba(t, []string{"NUMBA_ENABLE_CUDASIM=1"}, "testdata/numba_run.py", path))
	}
}

func TestMatchesCompiledNumba(t *testing.T) {
	t.Parallel()
	const path = "testdata/run/compiled.py"
	compareRuns(t, readFixture(t, path), 1, 1, runNumba(t, []string{"NUMBA_OPT=0"}, "testdata/numba_run.py", path))
}

// initialElements must agree with numba_run.py.
func initialElements(position int, a *model.Array) []ir.Const {
	size, _ := ir.Eval(product(a.Shape.Extents), nil)
	elements := make([]ir.Const, size.Int())
	for k := range elements {
		n := ir.Int(int64((k*37+position*11)%23 - 7))
		if a.DType.Scalar.IsFloat() {
			n = ir.FloatOf(ir.F64, n.Float()/4)
		}
		elements[k] = n.To(a.DType.Scalar)
	}
	return elements
}

func compareRuns(t *testing.T, f *fixture, blocks, threads int64, report string) {
	want := map[string][]string{}
	for line := range strings.Lines(report) {
		fields := strings.Fields(line)
		want[fields[0]] = fields[1:]
	}
	for _, k := range f.kernels {
		t.Run(k.Name, func(t *testing.T) {
			for name, got := range runKernel(t, f, k, blocks, threads) {
				if len(got) != len(want[name]) {
					t.Fatalf("%s has %d elements, and the oracle's has %d", name, len(got), len(want[name]))
				}
				for i, element := range got {
					if !agrees(element, want[name][i]) {
						t.Errorf("element %d of %s is %s; want %s", i, name, element, want[name][i])
					}
				}
			}
		})
	}
}

func agrees(got ir.Const, text string) bool {
	if !got.T.IsFloat() {
		return got.String() == text
	}
	want, err := strconv.ParseFloat(text, 64)
	return err == nil && math.Abs(got.Float()-want) <= tolerance*max(1, math.Abs(want))
}

// runKernel returns the final elements of each array of numbers.
func runKernel(t *testing.T, f *fixture, k *model.Kernel, blocks, threads int64) map[string][]ir.Const {
	for i, arg := range f.args[k] {
		if a := arg.(*model.Array); a.DType.Fields == nil {
			a.Contents = &model.Contents{}
			for _, element := range initialElements(i, a) {
				a.Contents.Data = append(a.Contents.Data, binary.LittleEndian.AppendUint64(nil, element.Stored())[:a.DType.Size]...)
			}
		}
	}
	launch := launchOf(k, f.args[k]...)
	launch.Grid[0], launch.Block[0] = ir.Int(blocks), ir.Int(threads)
	return execute(t, f.instances(t, k, launch)[0].Bindings[0])
}

func execute(t *testing.T, binding *model.Binding) map[string][]ir.Const {
	t.Helper()
	run, err := binding.Settle(nil)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := interp.Compile(run.Kernel, flat.Options{}).Run(t.Context(), run, interp.Options{KeepBuffers: true, Steps: 1e7})
	if err != nil || len(outcome.Faults) > 0 || outcome.Timeout != nil || outcome.Unsupported != nil {
		t.Fatalf("error %v, outcome %+v\n%s", err, outcome, run.Kernel)
	}
	arrays := map[string][]ir.Const{}
	for i, arg := range run.Args {
		if arg.DType == nil || arg.DType.Fields != nil {
			continue
		}
		name := run.Kernel.Name + "." + run.Kernel.Params[i].Name
		for data := outcome.Buffers[arg.Buffer]; len(data) > 0; data = data[arg.DType.Size:] {
			arrays[name] = append(arrays[name], ir.Decode(arg.DType.Scalar, data))
		}
	}
	return arrays
}
