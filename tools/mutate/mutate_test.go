//go:build tools

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const project = `from numba import cuda

@cuda.jit
def own_shape(a):
    r, c = cuda.grid(2)
    if (r < a.shape[0] and
            c < a.shape[1]):
        a[r, c] = 0

@cuda.jit
def counted(x, n):
    i = cuda.grid(1)
    if i >= n:
        return
    x[i] = 0

@cuda.jit
def harmless(x):
    for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
        if x[i] < 0:
            x[i] = 0

@cuda.jit
def faulty(x):
    i = cuda.grid(1)
    if i <= len(x):
        x[i] = 0
`

func TestMeasure(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "kernels.py"), []byte(project), 0o666); err != nil {
		t.Fatal(err)
	}
	result, err := measureAll(t.Context(), []string{folder}, nil, 100)
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	result.print(&printed)
	for _, want := range []string{
		"4 found, 3 with no finding, 3 with guards, 3 run without a fault",
		"13 tried, 0 not comparable, 11 fault where the original does not",
		"no launch in sight; it becomes a contract",
		`counted: "i >= n" to "i > n"`,
	} {
		if !strings.Contains(printed.String(), want) {
			t.Errorf("want %q in:\n%s", want, &printed)
		}
	}
}
