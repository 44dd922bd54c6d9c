package baseline

import (
	"os"
	"strings"
	"testing"

	"kcheck/cmd/kcheck/internal/files"
)

func TestEachEntryAcceptsItsCount(t *testing.T) {
	cwd := files.Dir(t.TempDir())
	id := Identity{Path: "a.py", Rule: "KC101", Code: "a[i]"}
	fresh, err := Open("base.json", cwd)
	if err != nil {
		t.Fatal(err)
	}
	if err := fresh.Save([]string{"a.py"}, []Identity{id, id}); err != nil {
		t.Fatal(err)
	}
	saved, err := Load("base.json", cwd)
	if err != nil {
		t.Fatal(err)
	}
	accepts := saved.Matcher()
	for i, want := range []bool{true, true, false} {
		if accepts(id) != want {
			t.Errorf("two were saved; accepting number %d should be %t", i+1, want)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	cwd := files.Dir(t.TempDir())
	for text, want := range map[string]string{
		"{\n<<<<<<< HEAD": "line 2",
		`{"version": 1, "findings": [{"count": "1"}]}`: `line 1: "count" cannot be this string`,
		`[]`:                             "not a baseline",
		`{"version": 2, "findings": {}}`: "it has version 2",
		`{"version": 1, "findings": [{"rule": "KC101", "path": "a.py", "line": 3}]}`: "finding 1 needs",
		`{"version": 1, "findings": [], "errors": [], "summary": {}}`:                "it is a report",
	} {
		if err := os.WriteFile(cwd.Abs("base.json"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Open("base.json", cwd); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
