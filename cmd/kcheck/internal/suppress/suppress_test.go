package suppress

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"testing"

	"kcheck/cmd/kcheck/internal/sourcetest"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// Each `shown` and `hidden` in a program is a finding of KC002.
func TestScopes(t *testing.T) {
	for name, program := range map[string]string{
		"line":            "shown\nhidden  # kcheck: ignore[KC002] why\nshown",
		"by name":         "hidden  #KCHECK:ignore [ unknown-access , assumed-access ]",
		"another rule":    "shown  # kcheck: ignore[KC003]",
		"beside a pragma": "hidden  # type: ignore[misc]  # kcheck: ignore[KC002]",
		"noqa":            "hidden  # noqa: E501,KC002 too long\nhidden  # NOQA:KC002\nshown  # noqa: E501 unlike KC002",
		"bare":            "shown  # noqa\nshown  # kcheck: ignore",
		"in a string":     "shown, '# kcheck: ignore[KC002]'",
		"long statement":  "f(hidden,\n  hidden)  # kcheck: ignore[KC002]\nshown",
		"within it":       "f(hidden,\n  # kcheck: ignore[KC002]\n  hidden)\nshown",
		"line above":      "shown\n# kcheck: ignore[KC002]\n# more words\nhidden\nshown",
		"header only":     "if (hidden\n):  # kcheck: ignore[KC002]\n    shown",
		"first in block":  "if shown:\n    # kcheck: ignore[KC002]\n    hidden\n    shown",
		"after a block":   "if shown:\n    shown\n# kcheck: ignore[KC002]\nhidden",
		"one-line block":  "if hidden: hidden  # kcheck: ignore[KC002]\nshown",
		"elif":            "if shown:\n    shown\nelif hidden:  # kcheck: ignore[KC002]\n    shown",
		"def":             "@jit\ndef k(\n    a,\n):  # kcheck: ignore[KC002]\n    if a:\n        hidden\nshown",
		"decorator":       "@jit  # kcheck: ignore[KC002]\ndef k():\n    hidden\nshown",
		"above a def":     "shown\n# kcheck: ignore[KC002]\n@jit\ndef k():\n    hidden\nshown",
		"nested def":      "def make():\n    # kcheck: ignore[KC002]\n    @jit\n    def k():\n        hidden\n    shown",
		"top of file":     "'''Doc.'''\n# kcheck: ignore[KC002]\nimport a\nhidden\nhidden",
		"ignore-file":     "hidden\nx = 1  # kcheck: ignore-file[KC002]\nhidden",
		"ruff's file":     "hidden\n# ruff: noqa: KC002\nx = 1\nhidden",
		"end of file":     "shown\n# kcheck: ignore[KC002]",
	} {
		source := sourcetest.Parse(t, "a.py", program)
		set := NewSet(source)
		for word, want := range map[string]bool{"shown": false, "hidden": true} {
			for _, at := range source.Find(word) {
				if set.Hides(&model.Finding{Rule: "KC002", Location: at}) != want {
					t.Errorf("%s: line %d is not %s", name, at.Line, word)
				}
			}
		}
	}
}

func TestKernelScopeReachesItsLaunch(t *testing.T) {
	source := sourcetest.Parse(t, "a.py", "def blur():  # kcheck: ignore[KC002]\n    pass\nlaunch")
	finding := &model.Finding{Rule: "KC002", Location: source.Find("launch")[0]}
	if NewSet(source).Hides(finding) {
		t.Error("a finding of no kernel is hidden")
	}
	finding.Kernel = &model.Kernel{NameSpan: source.Find("blur")[0].Span}
	if !NewSet(source).Hides(finding) {
		t.Error("the kernel's finding is shown")
	}
}

func TestUnused(t *testing.T) {
	source := sourcetest.Parse(t, "a.py", `fault  # kcheck: ignore[KC002, KC003] why
x  # noqa: E501, KC002, KC003 why
x  # kcheck: ignore[asumed-access]
x  # kcheck: ignore why
x  # kcheck: ignore[KC001]
x  # noqa
x  # kcheck: ignores nothing`)
	set := NewSet(source)
	set.Hides(&model.Finding{Rule: "KC002", Location: source.Find("fault")[0]})
	var got []string
	for _, f := range set.Unused(source.Parsed, func(code string) bool { return code != "KC001" }) {
		got = append(got, fmt.Sprintf("%d `%s` %s", f.Line, source.Parsed.Text(f.Span.Pos, f.Span.End), f.Message))
	}
	want := []string{
		"1 `kcheck: ignore[KC002, KC003]` the suppression of KC003 suppresses nothing",
		"2 `noqa: E501, KC002, KC003` the suppression of KC002, KC003 suppresses nothing",
		"3 `kcheck: ignore[asumed-access]` this suppression is not valid: unknown rule \"asumed-access\"; did you mean \"assumed-access\"?",
		"4 `kcheck: ignore why` this suppression is not valid: it names no rule in brackets",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func FuzzParseComment(f *testing.F) {
	f.Add("# kcheck: ignore[KC001, x] why # noqa: KC002,E1")
	f.Add("#kcheck:ignore-file[")
	f.Fuzz(func(t *testing.T, text string) {
		comment := pyparse.Comment{Span: pyparse.Span{From: 1, To: token.Pos(1 + len(text))}, Text: text}
		for _, d := range parseComment(comment) {
			if d.span.Pos < comment.From || d.span.End <= d.span.Pos || d.span.End > comment.To {
				t.Errorf("span %v lies outside the comment", d.span)
			}
		}
	})
}
