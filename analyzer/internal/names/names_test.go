package names

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	overlay := map[string][]byte{}
	paths := []string{filepath.Join(dir, "missing.py"), dir}
	for name, text := range map[string]string{
		"kernel.py":    "from numba.cuda import jit\n",
		"launch.py":    "k[1, 2](a)\n",
		"plain.py":     "'see [this](there)'\n",
		"old.py":       "# numba and cuda\nprint 'x'\n",
		"bystander.py": "from numba import cuda\nprint(cuda.gpus)\n",
		"invalid.py":   "from numba import cuda\ndef (\n",
	} {
		paths = append(paths, filepath.Join(dir, name))
		overlay[filepath.Join(dir, name)] = []byte(text)
	}
	p := load(t, paths, overlay)
	var parsed, failed []string
	for _, file := range p.Files(func(_, _ string) bool { return true }) {
		if parsed = append(parsed, filepath.Base(file.Path)); p.Workspace.File(file.Pos()) != file || !p.IsGiven(file.End()) {
			t.Errorf("%s does not hold its own positions", file.Path)
		}
	}
	for _, seed := range p.Seeds() {
		if at := seed.File.Pos(); p.File(at) != seed.File || p.Workspace.File(at).Span != seed.File.Span || seed.Name == "bystander" {
			t.Errorf("%s is a seed at the wrong place, or for no reason", seed.Name)
		}
	}
	for _, failure := range p.Errors() {
		failed = append(failed, filepath.Base(failure.Path))
	}
	if want := []string{"bystander.py", "kernel.py", "launch.py"}; !slices.Equal(parsed, want) {
		t.Errorf("parsed %q, want %q", parsed, want)
	}
	if want := []string{filepath.Base(dir), "invalid.py", "missing.py"}; !slices.Equal(failed, want) {
		t.Errorf("failed on %q, want %q", failed, want)
	}
	if file, err := p.Open(filepath.Join(dir, "plain.py")); err != nil || len(file.Body) != 1 {
		t.Errorf("Open gave %v, %v", file, err)
	}
}

func TestSearchSkipsLinksAndEnvironments(t *testing.T) {
	dir := t.TempDir()
	const user = "from kernels import k\n"
	overlay := map[string][]byte{}
	for name, text := range map[string]string{
		"setup.py": "", "kernels.py": "from numba.cuda import jit\n", "deep/er/user.py": user,
		"deep/idle.py": "import kernels\n", "env/pyvenv.cfg": "", "env/lib/user.py": user,
	} {
		overlay[filepath.Join(dir, name)] = []byte(text)
	}
	if err := os.Symlink(dir, filepath.Join(dir, "loop")); err != nil {
		t.Log("no symbolic links here:", err)
	}
	p := load(t, []string{filepath.Join(dir, "kernels.py")}, overlay)
	found := p.Importers(t.Context(), map[*Module][]string{p.Seeds()[0]: {"k"}}, nil)
	if len(found) != 1 || found[0].File.Path != filepath.Join(dir, "deep/er/user.py") || p.IsGiven(found[0].File.Pos()) {
		t.Errorf("found %v", found)
	}
}

// load returns the one project that the paths make.
func load(t *testing.T, paths []string, overlay map[string][]byte) *Project {
	t.Helper()
	projects := NewWorkspace(paths, overlay).Projects()
	if len(projects) != 1 {
		t.Fatalf("got %d projects, want one", len(projects))
	}
	return projects[0](t.Context())
}

func TestProjectsAreTheOutermostRoots(t *testing.T) {
	dir := t.TempDir()
	overlay := map[string][]byte{}
	for _, name := range []string{"app/setup.py", "app/inner/setup.py", "app/x/y.py", "app2/z.py"} {
		overlay[filepath.Join(dir, name)] = []byte("from numba.cuda import jit\n")
	}
	var sizes []int
	for _, load := range NewWorkspace(slices.Collect(maps.Keys(overlay)), overlay).Projects() {
		sizes = append(sizes, len(load(t.Context()).Seeds()))
	}
	if want := []int{3, 1}; !slices.Equal(sizes, want) {
		t.Errorf("the projects have %d files, want %d", sizes, want)
	}
}

func BenchmarkLoad(b *testing.B) {
	paths, _ := filepath.Glob("../../../testdata/cases/*/*.py")
	for b.Loop() {
		for _, load := range NewWorkspace(paths, nil).Projects() {
			load(b.Context())
		}
	}
}
