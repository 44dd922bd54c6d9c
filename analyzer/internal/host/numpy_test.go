package host

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

const arrayExpressions = `np.zeros((2, 3), np.int32); np.ones(4, dtype="f4"); np.full((2, 2), 7); np.empty([3, 1], bool)
np.arange(2, 11, 3); np.arange(0, 1, 0.25); np.arange(5, 0, -2); np.linspace(0, 1, 5); np.eye(3, 4); np.identity(2, int)
np.array([[1, 2.5], [3, 4]]); np.array(range(3), np.uint8); np.zeros_like(m, float); np.full_like(m, 2); np.asarray([True, False])
m.reshape(-1, 2); m.ravel(); m.T.flatten(); m.T; m.transpose(1, 0); m.astype(np.float32); m.copy()
m[1]; m[:, 1]; m[::-1, 1::2]; m[-2:]; m[..., None]; m[1:99, :-1]; m[None, :, 3:1:-1]; m[np.array([0, 2])]; m[2:1]
m + 1; m / 2; m * 0.5; m % 5; -m // 2; m > 4; m[:, :1] * m[0]; m.astype("u1") + m.astype("i1"); m.astype("f4") * 2.0
m.astype("i2") * m.astype("f4"); np.sqrt(m); np.maximum(m, 3); np.where(m > 2, m, 0.5); m @ m.T; m.sum(axis=0); np.cumsum(m)
np.pad(m, 1); np.pad(m, (0, 2)); np.pad(m, ((1, 0), (2, 3))); np.concatenate([m, m], axis=1); np.stack([m, m], -1); np.unique(m % 3)
np.fft.rfftfreq(9); np.fft.fftfreq(6); np.fft.irfft(np.fft.rfft(m, axis=0), axis=0); np.fft.irfft(np.fft.fft(m, 7), 5)
np.random.rand(2, 3); np.random.randint(0, 5, (4,)); np.random.default_rng(1).normal(size=(1, 2)); np.random.default_rng(1).permutation(5)`

// TestArraysAgainstNumPy compares each shape, and each dtype and sum of
// elements that the model claims to know, with NumPy's.
func TestArraysAgainstNumPy(t *testing.T) {
	python := os.Getenv("KCHECK_NUMBA_PYTHON")
	if python == "" {
		t.Skip("KCHECK_NUMBA_PYTHON is not set")
	}
	const setup = "import numpy as np\nm = np.arange(12).reshape(3, 4)\nm[1, 1:3] = 20\n"
	expressions := strings.Split(strings.ReplaceAll(arrayExpressions, "\n", "; "), "; ")
	script := setup + "import sys\nfor e in sys.argv[1:]:\n  v = eval(e)\n  print(str(v.shape), v.dtype, '%g' % v.sum(), sep=';')"
	out, err := exec.Command(python, append([]string{"-c", script}, expressions...)...).CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(lines) != len(expressions) {
		t.Fatal(err, string(out))
	}
	summed := 0
	for i, expression := range expressions {
		a := analyze(t, preamble+setup+"k[1, 1](("+expression+").copy())").Launches[0].Args[0].(*model.Array)
		var dims []int64
		count := int64(1)
		for _, extent := range a.Shape.Extents {
			n, _ := constant(extent)
			dims, count = append(dims, n), count*n
		}
		want := strings.Split(lines[i], ";")
		got := []string{shapeText(dims), want[1], want[2]}
		if a.DType != nil {
			got[1] = dtypeName(a.DType)
		}
		if a.Contents != nil {
			got[2] = fmt.Sprintf("%.6g", sum(a, count))
			summed++
		}
		if strings.Join(got, ";") != lines[i] {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
	if summed < len(expressions)/2 {
		t.Errorf("contents are known for only %d of %d", summed, len(expressions))
	}
}

func sum(a *model.Array, count int64) (total float64) {
	buffer := model.Buffer{Elem: a.DType.Scalar, Contents: *a.Contents}
	for k := range count {
		element, bits := make([]byte, a.DType.Size), uint64(0)
		buffer.Read(element, k*a.DType.Size)
		for i, b := range element {
			bits |= uint64(b) << (8 * i)
		}
		total += ir.FromStored(a.DType.Scalar, bits).Float()
	}
	return total
}
