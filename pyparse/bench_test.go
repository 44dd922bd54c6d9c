package pyparse

import (
	"go/token"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkParse parses the sample programs, or the scripts under -folders.
func BenchmarkParse(b *testing.B) {
	roots := filepath.SplitList(*folders)
	if len(roots) == 0 {
		roots = []string{filepath.Join("..", "testdata", "cases")}
	}
	var files [][]byte
	size := 0
	eachScript(b, roots, func(_ string, data []byte) {
		if _, err := Parse(token.NewFileSet(), "a.py", data); err == nil {
			files = append(files, data)
			size += len(data)
		}
	})
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		fset := token.NewFileSet()
		for _, data := range files {
			_, err := Parse(fset, "a.py", data)
			check(b, err)
		}
	}
}

// BenchmarkDecodeNotebook reads a notebook that is nearly all images.
func BenchmarkDecodeNotebook(b *testing.B) {
	cells := strings.Fields(strings.Repeat("plot(x) ", 50))
	data := []byte(strings.ReplaceAll(notebookOf(cells...), "cuda", strings.Repeat("iVBORw0K", 10_000)))
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := Decode("a.ipynb", data)
		check(b, err)
	}
}
