package pyparse

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
)

func fuzzSeeds(t testing.TB) []string {
	seeds := slices.Concat(snippets(t, "valid.txt"), snippets(t, "invalid.txt"))
	for _, test := range slices.Concat(magicLines, magicCells) {
		seeds = append(seeds, test.source)
	}
	return append(seeds, "#coding:gbk\r'\xd6\xd0'", wide("\ufeffa\r\n", false), "%%writefile -a 'a.py'\nb")
}

// checkAnyInput asserts that data gives a sound file or an Error. It returns the file, or nil.
func checkAnyInput(t *testing.T, path, data string) *File {
	f, err := parse(path, data)
	if err != nil {
		if e, ok := errors.AsType[*Error](err); !ok || e.Path != path {
			t.Fatalf("got %#v, want an Error for the path", err)
		}
		return nil
	}
	checkFile(t, f)
	if source, err := Decode(path, []byte(data)); source != f.Source || err != nil {
		t.Errorf("Decode gave %q, %v; Parse gave %q", source, err, f.Source)
	}
	if len(f.Body) == 0 {
		return f
	}
	last := f.Body[len(f.Body)-1]
	edited, err := f.Rewrite([]Edit{{last.Pos(), last.Pos(), "pass\n"}})
	if err != nil {
		if f.charset.codec == nil {
			t.Fatal(err)
		}
		return f
	}
	want := f.Text(f.Pos(), last.Pos()) + "pass\n" + f.Text(last.Pos(), f.End())
	if got, _ := Decode(path, edited); got != want && f.charset.codec == nil {
		t.Errorf("after an edit the source is %q, want %q", got, want)
	}
	if f.isNotebook && json.Valid([]byte(data)) && !json.Valid(edited) {
		t.Errorf("an edit broke the JSON: %s", edited)
	}
	return f
}

func FuzzSource(f *testing.F) {
	for _, seed := range fuzzSeeds(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		checkAnyInput(t, "a.py", source)
		if checkAnyInput(t, "a.ipynb", notebookOf(source, "a")) == nil {
			t.Error("one cell cost the whole notebook")
		}
	})
}

func FuzzNotebook(f *testing.F) {
	f.Add(notebookOf("%%time\na\r\nb", "%%writefile a.py\nc"))
	for _, test := range notebookFormats {
		f.Add(test.json)
	}
	f.Fuzz(func(t *testing.T, data string) { checkAnyInput(t, "a.ipynb", data) })
}
