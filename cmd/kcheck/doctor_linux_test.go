//go:build !gorgonia

package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestDoctor puts a fake driver library first on the search path, so that the
// whole command runs as it does for a user, child processes included.
func TestDoctor(t *testing.T) {
	compiler, err := exec.LookPath("cc")
	if err != nil {
		t.Skip("the fake driver needs a C compiler")
	}
	dir := t.TempDir()
	build := exec.Command(compiler, "-shared", "-fPIC", "-o", filepath.Join(dir, "libcuda.so.1"), "testdata/doctor/libcuda.c")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	params := scriptParams("testdata/doctor")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("LD_LIBRARY_PATH", dir)
		env.Setenv("HOME", env.WorkDir)
		return setup(env)
	}
	testscript.Run(t, params)
}
