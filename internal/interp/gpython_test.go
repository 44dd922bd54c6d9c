package interp_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-python/gpython/py"
	_ "github.com/go-python/gpython/stdlib"

	"kcheck/analyzer"
	"kcheck/internal/interp"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// The same functions run as a kernel, and thread by thread as plain Python,
// where an index out of range raises IndexError.
const (
	rowLength = 4

	asKernel = `import numpy as np
from numba import cuda
%s
kernel[3, 5](np.arange(9), np.zeros((15, 4), dtype=np.int64), 3)
`
	asPython = `class Cuda:
    def grid(self, n):
        return thread
cuda = Cuda()
%s
rows = [[0, 0, 0, 0] for _ in range(15)]
for thread in range(15):
    try:
        kernel(list(range(9)), rows, 3)
    except IndexError:
        rows[thread] = None
`
	functions = `
@cuda.jit
def first_above(data, limit):
    for k in range(len(data)):
        if data[k] > limit:
            return k
    return -1

@cuda.jit
def kernel(data, rows, n):
    i = cuda.grid(1)
    a, b, c = i, n, 1
%s
    rows[i][0] += a + 100 * b + 10000 * c
`
)

// In a form, E is an expression, C a condition, V a variable and I an index.
// A tab stands for nested statements, and J for a jump.
var forms = map[rune][]string{
	'V': {"a", "b", "c"},
	'I': {"E % 4", "E % 4", "E % 8 - 4", "-1", "V % 5"},
	'E': {
		"V", "V", "i", "2", "-7", "(E + E)", "(E - E)", "(V * E)", "(E // (V % 3 + 1))", "(E // -3)", "(E % -5)", "(E & E)", "(E ^ E)",
		"(E >> 1)", "(V << 2)", "(-E)", "(~E)", "abs(E)", "min(E, E)", "max(E, E, E)", "(E if C else E)", "int(E * 0.75)",
		"data[I]", "data[V % 20 - 10]", "data[2:7][I]", "data[::-2][I]", "rows[i][I]", "len(data[V:])", "first_above(data, E)",
	},
	'C': {"V < E", "E == E", "E != 0", "0 <= V < E", "not (C)", "(C and C)", "(C or C)"},
	'S': {
		"V = E % 50", "V = E % 50 - 20", "V -= E % 7", "a, b = b, a", "rows[i][I] = E % 90", "rows[i][I] += V",
		"if C:\n\t", "if C:\n\t\nelif C:\n\t\nelse:\n\t", "if V == E:\n J",
		"for V in range(E % 5):\n\t", "for V in range(V % 6, -2, -2):\n\t\nelse:\n c += 1", "for V in data[V:3]:\n\t",
		"for _, V in enumerate(data[6:]):\n\t", "while a > 0:\n a //= 3\n if C:\n  break",
	},
}

type author struct{ *rand.Rand }

func (a author) expand(kind rune, depth int, jump []string) string {
	choices := forms[kind]
	if depth <= 0 && kind != 'V' {
		choices = map[rune][]string{'I': {"V % 4"}, 'E': {"V", "3"}, 'C': {"V < V"}, 'S': {"V += 1"}}[kind]
	}
	form := choices[a.IntN(len(choices))]
	if strings.HasPrefix(form, "for") {
		jump = []string{"return", "break", "continue"}
	}
	var out strings.Builder
	for _, r := range form {
		switch {
		case r == '\t':
			out.WriteString(a.statements(2, " ", depth-1, jump))
		case r == 'J':
			out.WriteString(jump[a.IntN(len(jump))])
		case forms[r] != nil:
			out.WriteString(a.expand(r, depth-1, jump))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (a author) statements(n int, indent string, depth int, jump []string) string {
	var lines []string
	for range n {
		lines = append(lines, strings.Split(a.expand('S', depth, jump), "\n")...)
	}
	return indent + strings.Join(lines, "\n"+indent)
}

// pythonRows returns each thread's row, or nil if it raised IndexError.
func pythonRows(source string) ([][]int64, error) {
	context := py.NewContext(py.DefaultContextOpts())
	defer context.Close()
	code, err := py.Compile(source, "plain.py", py.ExecMode, 0, true)
	if err != nil {
		return nil, err
	}
	module, err := py.RunCode(context, code, "plain.py", nil)
	if err != nil {
		return nil, err
	}
	var rows [][]int64
	for _, item := range module.Globals["rows"].(*py.List).Items {
		var row []int64
		if list, ok := item.(*py.List); ok {
			for _, value := range list.Items {
				row = append(row, int64(value.(py.Int)))
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func launchOf(t *testing.T, source string) *model.Run {
	path := filepath.Join(t.TempDir(), "kernel.py")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	result, err := analyzer.Check(t.Context(), analyzer.Options{Paths: []string{path}})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Instances) == 0 || len(result.Instances[0].Bindings) == 0 {
		t.Fatalf("no launch; errors: %v\n%s", result.Errors, source)
	}
	run, err := result.Instances[0].Bindings[0].Settle(nil)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestAgreesWithGPython(t *testing.T) {
	finished, raised := 0, 0
	for seed := range uint64(12) {
		source := fmt.Sprintf(functions, author{rand.New(rand.NewPCG(seed, 2))}.statements(5, "    ", 3, []string{"return"}))
		want, err := pythonRows(fmt.Sprintf(asPython, strings.ReplaceAll(source, "@cuda.jit", "")))
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, source)
		}
		run := launchOf(t, fmt.Sprintf(asKernel, source))
		var sites []ir.Span
		ir.Walk(run.Kernel.Body, func(s ir.Stmt) {
			if access := ir.Accessed(s); access != nil {
				sites = append(sites, access.Span)
			}
		})
		outcome := execute(t, run, flat.Options{Groups: [][]ir.Span{sites}}, interp.Options{})
		got, faulty := slices.Collect(slices.Chunk(integers(t, run, 1), rowLength)), int64(0)
		for thread, row := range want {
			if row == nil {
				faulty++
			} else if finished++; !slices.Equal(got[thread], row) {
				t.Fatalf("seed %d, thread %d: got %v, want %v; unsupported: %v\n%s", seed, thread, got[thread], row, outcome.Unsupported, source)
			}
		}
		if raised += int(faulty); outcome.GroupThreads[0] != faulty {
			t.Fatalf("seed %d: %d threads faulted, want %d\n%s", seed, outcome.GroupThreads[0], faulty, source)
		}
	}
	if raised == 0 || finished < raised {
		t.Errorf("%d threads finished and %d raised; want a mixture", finished, raised)
	}
}
