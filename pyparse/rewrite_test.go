package pyparse

import (
	"go/token"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func wide(text string, bigEndian bool) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		pair := []byte{byte(unit), byte(unit >> 8)}
		if bigEndian {
			slices.Reverse(pair)
		}
		data = append(data, pair...)
	}
	return string(data)
}

// replace returns the edit that replaces the first old in the source.
func replace(f *File, old, new string) Edit {
	pos := f.From + token.Pos(strings.Index(f.Source, old))
	return Edit{pos, pos + token.Pos(len(old)), new}
}

// TestFilesAsSaved reads a string literal from each file, and then replaces OLD with two lines.
func TestFilesAsSaved(t *testing.T) {
	for _, test := range []struct{ name, data, value, want string }{
		{"LF", "'é'\nOLD\n", "é", "'é'\na\nb\n"},
		{"CRLF", "'''é\r\n'''\r\nOLD\r\n", "é\n", "'''é\r\n'''\r\na\r\nb\r\n"},
		{"CR", "'é'\rOLD", "é", "'é'\ra\rb"},
		{"mixed", "'é'\n\r\r\nOLD\r\nc\n", "é", "'é'\n\r\r\na\r\nb\r\nc\n"},
		{"form feed", "\f'é'\f\n\f\nOLD", "é", "\f'é'\f\n\f\na\nb"},
		{"BOM", "\ufeff'é'\r\nOLD", "é", "\ufeff'é'\r\na\r\nb"},
		{"BOM and cookie", "\ufeff# coding: gbk\n'é';OLD", "é", "\ufeff# coding: gbk\n'é';a\nb"},
		{"latin-1", "# -*- coding: Latin-1-unix -*-\n'\xe9\x80';OLD", "é\u0080", "# -*- coding: Latin-1-unix -*-\n'\xe9\x80';a\nb"},
		{"cp1252", "#!python\r\n# vim: fileencoding=cp1252\r\n'\x80';OLD", "€", "#!python\r\n# vim: fileencoding=cp1252\r\n'\x80';a\r\nb"},
		{"gbk", "\r#coding:gbk\r'\xd6\xd0';OLD", "中", "\r#coding:gbk\r'\xd6\xd0';a\rb"},
		{"shift_jis", "#coding=shift_jis\n'\x95\x5c';OLD", "表", "#coding=shift_jis\n'\x95\x5c';a\nb"},
		{"late cookie", "'é'\n# coding: gbk\nOLD", "é", "'é'\n# coding: gbk\na\nb"},
		{"rare codec", "# coding: cp720\n'e';OLD", "e", "# coding: cp720\n'e';a\nb"},
		{"UTF-16LE", wide("\ufeff'😀'\r\nOLD", false), "😀", wide("\ufeff'😀'\r\na\r\nb", false)},
		{"UTF-16BE", wide("\ufeff'é'\nOLD", true), "é", wide("\ufeff'é'\na\nb", true)},
		{"UTF-16, no BOM", wide("'é'\nOLD", false), "é", wide("'é'\na\nb", false)},
	} {
		f := mustParse(t, "a.py", test.data)
		if got := f.Body[0].(*ExprStmt).Value.(*Constant).Value; got != test.value {
			t.Errorf("%s: read %q, want %q", test.name, got, test.value)
		}
		if got, err := f.Rewrite([]Edit{replace(f, "OLD", "a\nb")}); string(got) != test.want {
			t.Errorf("%s: wrote %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestRewriteNotebook(t *testing.T) {
	code := func(source string) string { return `{"cells":[{"cell_type":"code", "source":` + source + `}]}` }
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for _, test := range []struct{ data, old, new, want string }{
		{notebookOf("a", "b\nOLD\nc"), "OLD", "if \"é\":\n\t\\", notebookOf("a", "b\nif \"é\":\n\t\\\nc")},
		{notebookOf("OLD"), "OLD", "a\nb\n", notebookOf("a\nb\n")},
		{notebookOf("a\nb\nc\nd"), "b\nc\n", "", notebookOf("a\nd")},
		{notebookOf("a\nOLD", "b"), "OLD\n", "c\nd\n", notebookOf("a\nc\nd", "b")},
		{notebookOf("a\r\nOLD"), "OLD", "b\nc", notebookOf("a\r\nb\r\nc")},
		{crlf(notebookOf("OLD")), "OLD", "a\nb", crlf(notebookOf("a\nb"))},
		{code(`"'\u00e9\ud83d\ude00'\nOLD"`), "OLD", "a\nb", code(`"'\u00e9\ud83d\ude00'\na\nb"`)},
		{code(`["OLD"]`), "OLD", "a\nb", code(`["a\n","b"]`)},
	} {
		f := mustParse(t, "a.ipynb", test.data)
		if got, err := f.Rewrite([]Edit{replace(f, test.old, test.new)}); string(got) != test.want {
			t.Errorf("got %s, %v\nwant %s", got, err, test.want)
		}
	}
}

func TestRewriteRefusals(t *testing.T) {
	for _, test := range []struct {
		path, data string
		edits      [][2]token.Pos
		text, want string
	}{
		{"a.py", "abc", [][2]token.Pos{{1, 3}, {0, 2}}, "", "overlap"},
		{"a.py", "abc", [][2]token.Pos{{0, 4}}, "", "not a range"},
		{"a.py", "é", [][2]token.Pos{{0, 1}}, "", "not a range"},
		{"a.py", "a", [][2]token.Pos{{0, 1}}, "\xff", "not UTF-8"},
		{"a.py", "#coding: latin-1", [][2]token.Pos{{0, 0}}, "中", "cannot be written"},
		{"a.py", "#coding: cp1252 \x81", nil, "", "would not survive"},
		{"a.ipynb", notebookOf("a", "b"), [][2]token.Pos{{0, 3}}, "", "two cells"},
		{"a.ipynb", notebookOf(), [][2]token.Pos{{0, 0}}, "a", "no source"},
	} {
		f := mustParse(t, test.path, test.data)
		var edits []Edit
		for _, e := range test.edits {
			edits = append(edits, Edit{f.From + e[0], f.From + e[1], test.text})
		}
		if _, err := f.Rewrite(edits); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want an error with %q", test.data, err, test.want)
		}
	}
}

// TestRewriteMatchesEditedSource checks that editing the file and editing its Source come to the same.
func TestRewriteMatchesEditedSource(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune("a\n\"\\\té<😀")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		var before, after string
		var offsets []splice
		for range rapid.IntRange(0, 4).Draw(t, "edits") {
			kept, old, new := text.Draw(t, "kept"), text.Draw(t, "old"), text.Draw(t, "new")
			offsets = append(offsets, splice{region{len(before + kept), len(before + kept + old)}, new})
			before, after = before+kept+old, after+kept+new
		}
		// In a foreign cell any text parses.
		const head = "%%bash\n"
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		f, err := parse("a.ipynb", notebookOf(strings.ReplaceAll(head+before, "\n", lineEnd), "b"))
		if err != nil {
			t.Fatal(err)
		}
		var edits []Edit
		for _, s := range offsets {
			edits = append(edits, Edit{f.From + token.Pos(len(head)+s.start), f.From + token.Pos(len(head)+s.end), s.text})
		}
		data, err := f.Rewrite(edits)
		if got, _ := Decode("a.ipynb", data); err != nil || got != head+after+"\nb\n" {
			t.Fatalf("got %q, %v; want %q", got, err, after)
		}
	})
}
