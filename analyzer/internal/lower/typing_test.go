package lower

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"kcheck/internal/ir"
	"kcheck/pyparse"
)

// runNumba returns the output of a script run by a Python that has Numba.
func runNumba(t *testing.T, env []string, args ...string) string {
	t.Helper()
	python := os.Getenv("KCHECK_NUMBA_PYTHON")
	if python == "" {
		t.Skip("KCHECK_NUMBA_PYTHON is not set")
	}
	cmd := exec.CommandContext(t.Context(), python, append([]string{"-B"}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return string(out)
}

// overloadAccident matches powers of tiny integers, whose float type is an
// accident of how Numba ranks overloads.
var overloadAccident = regexp.MustCompile(`^operator.pow/2 bool_ int32|^math.pow/2 (bool_|u?int8|int16) uint16`)

func TestResultTypesMatchNumba(t *testing.T) {
	t.Parallel()
	functions := strings.Fields(`unify/2
		operator.add/2 operator.sub/2 operator.mul/2 operator.truediv/2 operator.floordiv/2 operator.mod/2 operator.pow/2
		operator.lshift/2 operator.rshift/2 operator.and_/2 operator.or_/2 operator.xor/2 operator.eq/2
		operator.neg/1 operator.pos/1 operator.invert/1 operator.not_/1
		abs/1 int/1 float/1 bool/1 round/1 round/2 complex/1 complex/2
		math.sqrt/1 math.floor/1 math.fabs/1 math.degrees/1 math.isnan/1 math.atan2/2 math.hypot/2 math.copysign/2 math.fmod/2
		math.pow/2 math.ldexp/2 cuda.popc/1 cuda.clz/1 cuda.ffs/1 cuda.brev/1 cuda.cbrt/1`)
	seen := map[string]bool{}
	for line := range strings.Lines(runNumba(t, nil, append([]string{"testdata/numba_types.py"}, functions...)...)) {
		fields := strings.Fields(line)
		seen[fields[0]] = true
		if overloadAccident.MatchString(line) {
			continue
		}
		if got, want := resultOf(fields[0], fields[1], fields[2]), fields[3]; got != want {
			t.Errorf("%s of %s, %s is %s; Numba says %s", fields[0], fields[1], fields[2], got, want)
		}
	}
	for _, function := range functions {
		if !seen[function] {
			t.Errorf("Numba typed no use of %s", function)
		}
	}
}

// resultOf names the type of "function/arity" applied to operands of the given types.
func resultOf(function, x, y string) string {
	l := &lowerer{guesses: &guesses{}}
	c := &call{node: &pyparse.Call{}}
	name, arity, _ := strings.Cut(function, "/")
	for _, operand := range []string{x, y}[:arity[0]-'0'] {
		v := l.cast(number(l.newVar("", ir.F64)), externalDType("numpy."+operand), c.node)
		c.args = append(c.args, argument{value: v, node: c.node})
	}
	var result value
	switch {
	case name == "unify":
		result = l.pick(l.newVar("", ir.Bool), c.arg(0), c.arg(1))
	case strings.HasPrefix(name, "cuda."):
		result = l.callLibrary("numba."+name, c)
	case strings.Contains(name, "."):
		result = l.callLibrary(name, c)
	default:
		result = l.callBuiltin(name, c)
	}
	switch result := result.(type) {
	case scalar:
		return result.typ().String()
	case complexPair:
		return fmt.Sprint("complex", 16*result.re.Type().Size())
	}
	return describe(result)
}

func TestUnifyIsSymmetricAndWidens(t *testing.T) {
	for a := ir.Bool; a <= ir.F64; a++ {
		for b := ir.Bool; b <= ir.F64; b++ {
			if u := unify(a, b); u != unify(b, a) || unify(u, a) != u || u.Size() < max(a.Size(), b.Size()) {
				t.Errorf("unify(%s, %s) = %s", a, b, u)
			}
		}
	}
}
