package pyparse

import (
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// snippets reads a file of testdata that holds one source on each line, with ⏎ for a line end and ⇥ for a tab.
func snippets(t testing.TB, name string) []string {
	lines := strings.Split(strings.TrimSpace(normalizeLineEnds(string(readFile(t, filepath.Join("testdata", name))))), "\n")
	visible := strings.NewReplacer("⏎", "\n", "⇥", "\t")
	for i, line := range lines {
		lines[i] = visible.Replace(line)
	}
	return lines
}

// parse parses into a file set that already has a file, so that offsets and positions differ.
func parse(path, data string) (*File, error) {
	fset := token.NewFileSet()
	fset.AddFile("earlier.py", -1, 1000)
	return Parse(fset, path, []byte(data))
}

func mustParse(t testing.TB, path, data string) *File {
	t.Helper()
	f, err := parse(path, data)
	if err != nil {
		t.Fatalf("%q: %v", data, err)
	}
	return f
}

// eachScript visits the Python files under roots, leaving out installed packages.
func eachScript(t testing.TB, roots []string, visit func(path string, data []byte)) {
	for _, root := range roots {
		check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && entry.Name() == "site-packages" && path != root:
				return fs.SkipDir
			case entry.Type().IsRegular() && filepath.Ext(path) == ".py":
				visit(path, readFile(t, path))
			}
			return nil
		}))
	}
}
