package discover

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcheck/cmd/kcheck/internal/config"
	"kcheck/cmd/kcheck/internal/files"
)

func writeTree(t testing.TB, tree map[string]string) Options {
	root := files.Dir(t.TempDir())
	for name, text := range tree {
		if err := os.MkdirAll(filepath.Dir(root.Abs(name)), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(root.Abs(name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	settings, err := config.NewResolver(root, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return Options{Cwd: root, Settings: settings}
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	tree := map[string]string{
		".gitignore": "\uFEFF# comment\r\n/top.py\r\nout/\r\n*_gen.py\r\n!keep_gen.py\r\ndoc/**\r\n!doc/conf.py\r\n**/deep/x.py\r\n" +
			"a/**/z.py\r\n{b,c}.py\r\n\\#hash.py\r\nspace.py  \r\nt[0-4].py\r\nu[!0-4].py\r\nq?.py\r\nnot_a_dir.py/\r\n[\r\n",
		"sub/.gitignore": "!own_gen.py\n/local.py\nnested/*.py\n",
	}
	for name := range strings.FieldsSeq(`top.py sub/top.py out/a.py sub/out/a.py x_gen.py keep_gen.py sub/own_gen.py doc/a.py
		doc/conf.py doc/more/conf.py deep/x.py sub/deep/x.py a/z.py a/b/c/z.py b.py {b,c}.py #hash.py space.py t3.py t7.py u3.py u7.py
		q1.py q12.py not_a_dir.py local.py sub/local.py sub/more/local.py sub/nested/a.py sub/nested/in/a.py`) {
		tree[name] = ""
	}
	options := writeTree(t, tree)
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "core.excludesFile="}, args...)...)
		cmd.Dir, cmd.Env = string(options.Cwd), []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("init")
	for _, start := range []string{".", "sub"} {
		want := strings.Fields(git("ls-files", "--others", "--exclude-standard", "--", filepath.Join(start, "*.py")))
		found, _, err := Find([]string{start}, options)
		var got []string
		for _, file := range found {
			got = append(got, filepath.ToSlash(file.Path))
		}
		if err != nil || len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("from %s: error %v\n got %v\nwant %v", start, err, got, want)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	tree := map[string]string{".gitignore": "*.pyc\nbuild/\n/docs/_build\n*.egg-info\n"}
	for i := range 2000 {
		tree[fmt.Sprintf("p%d/q%d/m%d.py", i%10, i%200, i)] = ""
	}
	options := writeTree(b, tree)
	for b.Loop() {
		if found, _, err := Find([]string{"."}, options); err != nil || len(found) != 2000 {
			b.Fatal(len(found), err)
		}
	}
}

func FuzzIgnoreRules(f *testing.F) {
	f.Add("a/**\n!*.py\n\\ \n[a-\n{b}/")
	f.Fuzz(func(t *testing.T, text string) {
		chain := &ignoreFile{dir: "/top", rules: parseIgnoreRules(text + "\n!kept.py")}
		if chain.ignores("/top/a/kept.py", false) || chain.ignores("/top/a/b.py", false) && len(chain.rules) == 1 {
			t.Error("the last rule does not win")
		}
	})
}
