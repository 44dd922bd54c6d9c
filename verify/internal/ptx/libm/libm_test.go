package libm

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"kcheck/internal/ir"
)

var unaries = map[string]func(float64) float64{
	"cbrt": cbrt, "exp": exp, "exp2": exp2, "expm1": expm1, "log": log, "log2": log2, "log10": log10, "log1p": log1p,
	"sin": sin, "cos": cos, "tan": tan, "asin": asin, "acos": acos, "atan": atan,
	"sinh": sinh, "cosh": cosh, "tanh": tanh, "asinh": asinh, "acosh": acosh, "atanh": atanh,
	"erf": erf, "erfc": erfc, "gamma": gamma, "lgamma": lgamma,
}

var binaries = map[string]func(x, y float64) float64{
	"pow": pow, "atan2": atan2, "hypot": hypot, "fmod": fmod, "remainder": remainder,
}

// samples returns the edge cases, then count values of all magnitudes.
func samples(count int) []float64 {
	var values []float64
	for _, x := range []float64{0, 5e-324, 0x1p-1022, 1e-20, 0.5, 1 - 0x1p-53, 1, 1 + 0x1p-52, 1.5, 2, 3, math.Pi / 2, math.Pi, 10,
		171.5, 710.2, 745, 0x1p30, 0x1p53, 6381956970095103 * 0x1p797, math.MaxFloat64, math.Inf(1), math.NaN()} {
		values = append(values, x, -x)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		scale := []int{1, 2, 4, 8, 11, random.IntN(120) - 60, random.IntN(2090) - 1066}[random.IntN(7)]
		values = append(values, math.Ldexp(random.Float64()-0.5, scale))
	}
	return values
}

// cLibrary answers each line "name x [y]". Go's own functions are too coarse
// an oracle: its Pow and Sin lose digits that these keep.
const cLibrary = `
import ctypes, ctypes.util, sys
lib = ctypes.CDLL(ctypes.util.find_library("m"))
for line in sys.stdin:
    name, *args = line.split()
    function = getattr(lib, "tgamma" if name == "gamma" else name)
    function.restype = ctypes.c_double
    print(function(*(ctypes.c_double(float(x)) for x in args)))
`

func TestAccuracyAgainstTheCLibrary(t *testing.T) {
	python := os.Getenv("KCHECK_PYTHON")
	if python == "" {
		t.Skip("KCHECK_PYTHON is not set")
	}
	type call struct {
		name      string
		x, y, got float64
	}
	var calls []call
	var input bytes.Buffer
	for name, f := range unaries {
		for _, x := range samples(2000) {
			calls = append(calls, call{name, x, 0, f(x)})
			fmt.Fprintln(&input, name, x)
		}
	}
	for name, f := range binaries {
		for _, x := range samples(60) {
			for _, y := range samples(60) {
				calls = append(calls, call{name, x, y, f(x, y)})
				fmt.Fprintln(&input, name, x, y)
			}
		}
	}
	command := exec.Command(python, "-c", cLibrary)
	command.Stdin = &input
	answers := bufio.NewReader(bytes.NewReader(must(command.Output())))
	failures := map[string]int{}
	for _, c := range calls {
		var want float64
		must(fmt.Fscanln(answers, &want))
		if !accurate(c.name, c.x, c.got, want) && failures[c.name] < 5 {
			failures[c.name]++
			t.Errorf("%s(%v, %v) = %v, want %v", c.name, c.x, c.y, c.got, want)
		}
	}
}

func accurate(name string, x, got, want float64) bool {
	allowed := Tolerance * max(math.Abs(want), smallestNormal)
	switch name {
	case "lgamma":
		reflected, _ := math.Lgamma(math.Abs(x))
		allowed = Tolerance * max(math.Abs(want), reflected, 1)
	case "fmod", "remainder":
		allowed = 0
		if want == 0 { // glibc's remainder sometimes loses the sign
			want = math.Copysign(0, x)
		}
	}
	return same(got, want) || want != 0 && !math.IsInf(want, 0) && math.Abs(got-want) <= allowed
}

func same(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// A result that becomes an index must not fall just short of a whole number.
func TestWholeResultsAreExact(t *testing.T) {
	check := func(name string, n, got, want float64) {
		if got != want {
			t.Errorf("%s, n = %v: got %v, want %v", name, n, got, want)
		}
	}
	for n := 0.0; n <= 22; n++ {
		check("10**n", n, pow(10, n), math.Pow10(int(n)))
		check("log10(10**n)", n, log10(math.Pow10(int(n))), n)
		check("gamma(n+2)", n, gamma(n+2), (n+1)*gamma(n+1))
	}
	for n := 0.0; n <= 1000; n++ {
		check("log2(2**n)", n, log2(exp2(n)), n)
		check("cbrt(n**3)", n, cbrt(n*n*n), n)
		check("(n*n)**0.5", n, pow(n*n, 0.5), n)
		check("hypot(3n, 4n)", n, hypot(3*n, 4*n), 5*n)
	}
}

func TestOperatorsMatchTheIR(t *testing.T) {
	for _, x := range samples(50) {
		for _, y := range samples(50) {
			for op, got := range map[ir.Op]float64{ir.Mod: floorMod(x, y), ir.FloorDiv: floorDiv(x, y)} {
				if want := ir.Apply(op, ir.FloatOf(ir.F64, x), ir.FloatOf(ir.F64, y)).Float(); !same(got, want) {
					t.Fatalf("%v %v %v = %v, want %v", x, op, y, got, want)
				}
			}
		}
		if m, e := math.Frexp(x); !same(mantissa(x), m) || exponent(x) != int64(e) {
			t.Errorf("frexp(%v) = %v, %v", x, mantissa(x), exponent(x))
		}
		for _, k := range []int{math.MinInt32, -2000, -1074, -1030, -1, 0, 1023, 2000, math.MaxInt32} {
			if got := ldexp(x, int64(k)); !same(got, math.Ldexp(x, k)) {
				t.Errorf("ldexp(%v, %v) = %v", x, k, got)
			}
		}
	}
	for x := int64(-4); x < 5; x++ {
		for y := int64(-4); y < 70; y++ {
			if got, want := signedPow(x, y), ir.Apply(ir.Pow, ir.Int(x), ir.Int(y)).Int(); got != want {
				t.Errorf("%d ** %d = %d, want %d", x, y, got, want)
			}
		}
	}
}

func TestFunction(t *testing.T) {
	if ptx, _ := Function("hypot"); !strings.HasPrefix(ptx, ".func (.reg .b64 %result) kcheck_hypot(.reg .b64 %arg0, .reg .b64 %arg1)") {
		t.Errorf("hypot is:\n%s", ptx)
	}
	for _, name := range []string{"sqrt", "missing"} {
		if _, ok := Function(name); ok {
			t.Errorf("%s has a function", name)
		}
	}
}

func BenchmarkFunction(b *testing.B) {
	for b.Loop() {
		Function("sin")
	}
}
