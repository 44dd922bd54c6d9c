package lower

import (
	"fmt"
	"go/token"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"kcheck/internal/ir"
	"kcheck/pyparse"
)

func unsupportedReasons(k *ir.Kernel) map[string]bool {
	reasons := map[string]bool{}
	ir.Walk(k.Body, func(s ir.Stmt) {
		if s, ok := s.(*ir.Unsupported); ok {
			reasons[s.Reason] = true
		}
	})
	return reasons
}

func TestInliningIsLimited(t *testing.T) {
	for _, test := range []struct {
		levels     int
		body, want string
	}{
		{30, "f%d(a) + f%[1]d(a)", "too much inlined code"},
		{100, "f%d(a)", "calls nested too deeply"},
	} {
		source := "def f0(a): return a[0]\n"
		for level := range test.levels {
			source += fmt.Sprintf("def f%d(a): return %s\n", level+1, fmt.Sprintf(test.body, level))
		}
		f := parseFixture(t, source+fmt.Sprintf("@cuda.jit\ndef k(a): a[1] = f%d(a)", test.levels))
		if reasons := unsupportedReasons(f.lower(t, f.kernels[0]).IR); !reasons[test.want] {
			t.Errorf("got %v, want %q", reasons, test.want)
		}
	}
}

// Each of these uses its operand more than once, so would double at every level.
func TestNestedExpressionsStaySmall(t *testing.T) {
	for _, wrap := range []string{"(%s)**2", "(%s or x)", "(%s)*1j", "m[%s:][0, 0]", "divmod(%s, 3)[1]", "(1, 2)[%s]", "np.sign(%s)", "len(range(x, 9, %s))"} {
		e := "x"
		for range 40 {
			e = fmt.Sprintf(wrap, e)
		}
		f := parseFixture(t, "import numpy as np\n@cuda.jit\ndef k(a, m, x): a[0] = "+e)
		if size := len(f.lower(t, f.kernels[0]).IR.String()); size > 1<<18 {
			t.Errorf("%s nested gives %d bytes of IR", wrap, size)
		}
	}
}

func TestTuplesAreLimited(t *testing.T) {
	for growth, times := range map[string]int{"t = (t, t)": 13, "t = (t,)": 16, "t = (*t, *t)": 14, "t = (lambda *all: all)(t, t)": 13} {
		f := parseFixture(t, "@cuda.jit\ndef k(a):\n t = (1, 2)\n"+strings.Repeat(" "+growth+"\n", times)+" a[0] = len(t)")
		if text := f.lower(t, f.kernels[0]).IR.String(); !strings.Contains(text, "a tuple that is too large") {
			t.Errorf("%s gives %.300s", growth, text)
		}
	}
}

func TestHugeKernelIsUnmodelled(t *testing.T) {
	const stores = maxStatements + 10
	f := parseFixture(t, "def get(a): return a[1]\n@cuda.jit\ndef k(a):\n get(a)\n"+strings.Repeat(" a[0] = 1\n", stores))
	k := f.lower(t, f.kernels[0]).IR
	if len(k.Body) != 1 || !unsupportedReasons(k)["a kernel of more than 50000 operations"] || len(k.Unmodelled) != stores+1 {
		t.Errorf("%d statements, and %d unmodelled subscripts", len(k.Body), len(k.Unmodelled))
	}
}

func TestDeepLoopNestsSettle(t *testing.T) {
	source := "@cuda.jit\ndef k(a: 'float32[:]'):\n total = 0\n"
	const depth = 18
	for level := 1; level <= depth; level++ {
		source += fmt.Sprintf("%sfor i%d in range(2):\n", strings.Repeat(" ", level), level)
	}
	f := parseFixture(t, source+strings.Repeat(" ", depth+1)+"total += a[i1]\n a[0] = total")
	if reasons := unsupportedReasons(f.lower(t, f.kernels[0]).IR); len(reasons) > 0 {
		t.Error(reasons)
	}
}

// FuzzInstances checks that whatever parses lowers to well-formed IR.
func FuzzInstances(f *testing.F) {
	for _, path := range append(goldenSources(f), "testdata/run/python.py", "testdata/run/cooperative.py", "testdata/run/compiled.py") {
		source, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		if file, err := pyparse.Parse(token.NewFileSet(), "fuzz.py", source); err == nil {
			lowerAll(t, newFixture(file))
		}
	})
}

func lowerAll(t *testing.T, f *fixture) {
	for _, k := range f.kernels {
		f.instances(t, k, launchOf(k, f.args[k]...))
		f.instances(t, k)
	}
}

// TestIllTypedCode applies every kind of operation to every kind of value.
func TestIllTypedCode(t *testing.T) {
	values := strings.Fields(`n x u z flag a m m[0] p p[0] guess unseen None "s" ... () (n,x) (a,a) a[1:] range(n) a.flat
		m.shape cuda a.dtype (lambda:1) -1 0 1<<63 2.5 True slice(n) zip(a,m) m.T`)
	operations := append(strings.Fields(`a[0]=X+Y a[0]=X**Y a[0]=X>>Y a[0]=X//Y a[0]=(X)<(Y) a[0]=(X)==(Y) a[0]=-(X)&~(Y)
		a[0]=(X)[Y] (X)[Y]=x (X)[:]=Y (X)[Y]+=1 a[0]=(X)[Y:Y:Y][0] a[0]=m[X,Y] s,t=X;a[s]=Y a[0]=(X)(Y) a[0]=min(X,Y)
		a[0]=round(X,Y) a[0]=complex(X,Y).real a[0]=math.pow(X,Y) a[0]=np.sign(X)+abs(Y) a[0]=cmath.exp(X).real+len(Y)
		a[0]=(X).reshape(Y)[0] a[0]=(X).view(Y)[0] a[0]=cuda.shared.array(X,Y)[0] cuda.atomic.add(X,Y,1) cuda.atomic.cas(X,0,Y,Y)
		cuda.atomic.compare_and_swap(X,Y,Y) a[0]=cuda.shfl_sync(X,Y,X) a[0]=cuda.selp(flag,X,Y) a[0]=cuda.popc(X)+sum(Y)
		a[0]=cuda.random.xoroshiro128p_next(X,Y) (X).mass=Y a[0]=(X).mean()+np.any(Y)+max(X)`),
		"a[0] = X if flag else Y", "a[0] = (X) in (Y)", "a[0] = (X) is (Y) or X and Y",
		"for s in X: a[0] = s; s = Y", "for s in enumerate(X, Y): a[s[0]] = s[1]", "s = X\n while s: s = Y\n a[0] = s; s[0] = 1")
	const header = "import math, cmath\nimport numpy as np\n"
	const kernel = "@cuda.jit\ndef k(n: 'int32', x: 'float32', u: 'uint64', z: 'complex64', flag: 'bool', a: 'float32[:]', m: 'int8[:,:]', p: 'particle[:]', guess):\n "
	random := rand.New(rand.NewPCG(1, 2))
	for _, operation := range operations {
		for _, x := range values {
			for _, y := range []string{x, values[random.IntN(len(values))], values[random.IntN(len(values))]} {
				body := strings.NewReplacer("X", x, "Y", y).Replace(operation)
				t.Run(body, func(t *testing.T) { lowerAll(t, parseFixture(t, header+kernel+body)) })
			}
		}
	}
}
