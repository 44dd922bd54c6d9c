package pyparse

import (
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

// checkFile asserts what callers rely on: Inspect meets every node once, and
// each node lies within its parent, unless it is a decorator.
func checkFile(t testing.TB, f *File) {
	t.Helper()
	inspected := 0
	var walk func(parent Node)
	walk = func(parent Node) {
		Inspect(parent, func(n Node) bool {
			if n == parent {
				return true
			}
			inspected++
			from := parent.Pos()
			switch parent.(type) {
			case *FunctionDef, *ClassDef: // Decorators come before.
				from = f.From
			}
			if n.Pos() < from || n.End() < n.Pos() || n.End() > parent.End() {
				t.Errorf("%q: %T at %d-%d is outside its %T at %d-%d", f.Source, n, n.Pos(), n.End(), parent, parent.Pos(), parent.End())
			}
			walk(n)
			return false
		})
	}
	walk(f)
	_, nodes := dump(f)
	for _, m := range f.Modules {
		_, more := dump(&File{Span: f.Span, lines: f.lines, Body: m.Body})
		nodes += 1 + more
	}
	if inspected != nodes {
		t.Errorf("%q: Inspect met %d nodes of %d", f.Source, inspected, nodes)
	}
}

func TestValidSnippets(t *testing.T) {
	for _, source := range snippets(t, "valid.txt") {
		checkFile(t, mustParse(t, "a.py", source))
	}
}

func TestInvalidSnippets(t *testing.T) {
	for _, source := range snippets(t, "invalid.txt") {
		_, err := parse("a.py", source)
		if e, ok := errors.AsType[*Error](err); !ok || e.Line == 0 {
			t.Errorf("%q: got %v, want an error with a position", source, err)
		}
	}
}

func TestErrorMessages(t *testing.T) {
	for _, test := range []struct{ source, want string }{
		{"if x\n  y", "1:5: expected `:`, found the end of the line"},
		{"def f():\nreturn", "2:1: expected an indented block, found `return`"},
		{"a\n  b", "2:3: expected a statement, found an indented block"},
		{"é = [1 2]", "1:8: expected `,` or `]`, found `2`"},
		{"x = (1,\ny = 2\n", "1:5: `(` is never closed"},
		{"x = = 1\n'", "1:5: expected an expression, found `=`"},
		{"x = 'a\ny = 'b'", "1:5: the string is never closed"},
		{"with (a as b, c d): e", "1:17: expected `,` or `)`, found `d`"},
		{"if x:\n  print 'a'", "2:3: expected `(` after `print`, found the statement form of Python 2"},
		{"x = 10L", "1:7: found the `L` suffix of Python 2, which Python 3 does not have"},
		{"x = \x1b[0m", "1:5: found the character U+001B, which is not valid here"},
		{"x\u00a0= 1", "1:2: found the character U+00A0, which is not valid here"},
		{"a\n'b\x00'", "2:3: found a NUL byte, which Python source cannot contain"},
		{"a\n# caf\xe9", "2:6: byte 0xe9 is not valid UTF-8; save the file as UTF-8, or declare its encoding, as in `# coding: latin-1`"},
		{"# coding: klingon\n'\xe9'", ` the encoding "klingon" is not supported; save the file as UTF-8`},
	} {
		if _, err := parse("a.py", test.source); fmt.Sprint(err) != "a.py:"+test.want {
			t.Errorf("%q:\n got %v\nwant a.py:%s", test.source, err, test.want)
		}
	}
}

func TestLimits(t *testing.T) {
	const n = 200_000
	r := strings.Repeat
	var blocks string
	for i := range 101 {
		blocks += r(" ", i) + "if a:\n"
	}
	for _, test := range []struct{ name, source, want string }{
		{"brackets", r("(", n) + r(")", n), "brackets are nested"},
		{"f-strings", r("f'{", n), "brackets are nested"},
		{"format specifications", "f'" + r("{a:", n), "brackets are nested"},
		{"blocks", blocks, "blocks are nested"},
		{"sum", "a" + r("+a", n), "chained"},
		{"power", "a" + r("**a", n), "chained"},
		{"signs", r("-", n) + "a", "chained"},
		{"nots", r("not ", n) + "a", "chained"},
		{"attributes", "a" + r(".a", n), "chained"},
		{"calls", "a" + r("()", n), "chained"},
		{"subscripts", "a" + r("[0]", n), "chained"},
		{"conditionals", r("a if a else ", n) + "a", "chained"},
		{"lambdas", r("lambda:", n) + "a", "chained"},
		{"lambda defaults", r("lambda a=", n), "chained"},
		{"elifs", "if a: a\n" + r("elif a: a\n", n), "chained"},
		{"pattern", "match a:\n case a" + r(".a", n) + ": a", "chained"},
		{"chains in chains", r("(", 100) + "a" + r(r("+a", 100)+")", 100), "chained"},
		{"digits", r("9", n), "digits"},
		{"code", r("#", maxSourceSize+1), "larger than 16 MiB"},
	} {
		if _, err := parse("a.py", test.source); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want an error with %q", test.name, err, test.want)
		}
	}
	if _, err := Decode("a.ipynb", make([]byte, MaxFileSize+1)); err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
		t.Errorf("file size: got %v", err)
	}
}

func TestTokenBudgetSpansCells(t *testing.T) {
	f := mustParse(t, "a.ipynb", notebookOf("a, b, c", "d\n#\n#\n#"))
	f.Body = nil
	p := &parser{file: f, budget: 10}
	for _, c := range f.cells {
		p.cell(c.region)
	}
	if len(f.Body) != 1 || len(f.CellErrors) != 1 || !strings.Contains(f.CellErrors[0].Msg, "tokens") {
		t.Errorf("got %d statements and errors %v", len(f.Body), f.CellErrors)
	}
}

func TestWideCodeIsNotDeep(t *testing.T) {
	r := strings.Repeat
	for _, source := range []string{
		"[" + r("a.b(c) + 1,", 2*maxDepth) + "]",
		"a" + r(" or a.b", 2*maxDepth),
		"a" + r(" + a.b.c[0] * -f(x)", maxDepth-100),
		"if a: a\n" + r("elif a.b == 1: a\n", maxDepth-100),
		r("(", maxBrackets) + r(")", maxBrackets),
	} {
		if _, err := parse("a.py", source); err != nil {
			t.Errorf("%.40q: %v", source, err)
		}
	}
}

func TestCommentsAndLines(t *testing.T) {
	f := mustParse(t, "a.py", "#!python\r\né = ['#', # one\r\n\r\n  2]  #two")
	var got []string
	for _, c := range f.Comments {
		got = append(got, fmt.Sprint(f.Position(c.Pos()), c.Text, "|", f.Text(c.Pos(), c.End())))
	}
	if want := []string{"{0 1 1}#!python|#!python", "{0 2 11}# one|# one", "{0 4 7}#two|#two"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for line, want := range []string{"false", "#!python true", "é = ['#', # one true", "true", "2]  #two true", "false"} {
		if got := strings.TrimSpace(fmt.Sprintln(f.Line(0, line))); got != want {
			t.Errorf("line %d: got %q, want %q", line, got, want)
		}
	}
}

func TestAppendLeavesOtherListsAlone(t *testing.T) {
	f := mustParse(t, "a.py", "f(a)\nf(b)")
	args := func(i int) []Expr { return f.Body[i].(*ExprStmt).Value.(*Call).Args }
	if longer := append(args(0), nil); len(longer) != 2 || args(1)[0] == nil {
		t.Error("appending to one call's arguments changed another's")
	}
}

func TestConcurrentParsesShareAFileSet(t *testing.T) {
	fset := token.NewFileSet()
	var group sync.WaitGroup
	for i, source := range snippets(t, "valid.txt") {
		want, _ := dump(mustParse(t, "a.py", source))
		group.Go(func() {
			path := fmt.Sprint(i, ".py")
			f, err := Parse(fset, path, []byte(source))
			if err != nil {
				t.Error(err)
				return
			}
			last := f.Body[len(f.Body)-1].End()
			if got, _ := dump(f); got != want || fset.Position(last).Filename != path || fset.Position(last).Line != f.Position(last).Line {
				t.Errorf("%q: wrong tree or position %v", source, fset.Position(last))
			}
		})
	}
	group.Wait()
}

func TestKeywordsHaveTheirOwnSlots(t *testing.T) {
	for k := tFalse; k < kindCount; k++ {
		if wordKind(spelling[k]) != k {
			t.Errorf("%s is not recognized", k)
		}
	}
}

// outline gives the type, position and text of each statement.
func outline(f *File, body []Stmt) string {
	var lines []string
	for _, stmt := range body {
		Inspect(stmt, func(n Node) bool {
			if _, ok := n.(Stmt); ok {
				p := f.Position(n.Pos())
				text, _, _ := strings.Cut(f.Text(n.Pos(), n.End()), "\n")
				lines = append(lines, fmt.Sprintf("%d:%d:%d %s %s", p.Cell, p.Line, p.Column, reflect.TypeOf(n).Elem().Name(), text))
			}
			return true
		})
	}
	return strings.Join(lines, "; ")
}
