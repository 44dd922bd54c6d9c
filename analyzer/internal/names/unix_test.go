//go:build unix

package names

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kcheck/pyparse"
)

func TestUnreadableFiles(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(
		os.WriteFile(at("good.py"), []byte("from numba.cuda import jit\n"), 0o600),
		syscall.Mkfifo(at("pipe.py"), 0o600),
		syscall.Mkfifo(at("pipe"), 0o600),
		os.WriteFile(at("huge.py"), nil, 0o600),
		os.Truncate(at("huge.py"), pyparse.MaxFileSize+1),
		os.Symlink("loop.py", at("loop.py")),
		os.Symlink("loop", at("loop")),
	); err != nil {
		t.Fatal(err)
	}
	p := load(t, []string{at("good.py"), at("huge.py"), at("loop.py"), at("pipe.py")}, nil)
	var got []string
	for _, failure := range p.Errors() {
		got = append(got, filepath.Base(failure.Path)+": "+failure.Message)
	}
	want := []string{"huge.py: larger than", "loop.py: too many levels", "pipe.py: not a regular file"}
	if !slices.EqualFunc(got, want, strings.HasPrefix) || len(p.Seeds()) != 1 {
		t.Fatalf("got %q and %d seeds, want %q and one", got, len(p.Seeds()), want)
	}
	for _, name := range []string{"huge", "loop", "pipe"} {
		if p.Import(p.Seeds()[0], name) != nil {
			t.Errorf("imported %s", name)
		}
	}
	if found := p.Importers(t.Context(), map[*Module][]string{p.Seeds()[0]: {"k"}}, nil); len(found) > 0 {
		t.Errorf("found %v", found)
	}
}
