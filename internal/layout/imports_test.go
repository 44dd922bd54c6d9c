// Package layout has only a test: that imports follow the order of the pipeline.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport lists each part of kcheck, and the other parts that it may use. A
// part is a folder with everything below it. Tests and main packages,
// which nothing can import, may import anything.
var mayImport = map[string][]string{
	"pyparse":         nil,
	"internal/ir":     nil,
	"internal/model":  {"internal/ir"},
	"internal/interp": {"internal/ir", "internal/model"},
	"analyzer":        {"pyparse", "internal/ir", "internal/model", "internal/interp"},
	"rules":           {"pyparse", "internal/ir", "internal/model", "analyzer"},
	"verify":          {"internal/ir", "internal/model", "internal/interp"},
	"cmd/kcheck":      {"pyparse", "internal/ir", "internal/model", "internal/interp", "analyzer", "rules", "verify"},
	"tools":           {"pyparse", "internal/ir", "internal/model", "internal/interp", "analyzer", "rules"},
}

// mayAlsoImport lists what single packages may use beyond what their part may.
var mayAlsoImport = map[string][]string{
	"internal/ir/flat": {"internal/model"}, // it decodes a run's outcome for both executors
}

func partOf(path string) string {
	for part := range mayImport {
		if strings.HasPrefix(path+"/", part+"/") {
			return part
		}
	}
	return ""
}

// TestImports reads the files themselves, so that no build constraint hides one.
func TestImports(t *testing.T) {
	t.Chdir("../..")
	seen := map[string]bool{}
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			seen[partOf(path)] = true
			checkImports(t, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for part := range mayImport {
		if !seen[part] {
			t.Errorf("%s has no code", part)
		}
	}
}

func checkImports(t *testing.T, path string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	if file.Name.Name == "main" {
		return
	}
	part := partOf(path)
	if part == "" {
		t.Errorf("%s is in no part: add its folder to mayImport", path)
		return
	}
	allowed := slices.Concat([]string{part}, mayImport[part], mayAlsoImport[filepath.ToSlash(filepath.Dir(path))])
	for _, spec := range file.Imports {
		imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "kcheck/")
		if ours && !slices.Contains(allowed, partOf(imported)) {
			t.Errorf("%s imports %s, which %s may not use", path, imported, part)
		}
	}
}
