package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// TestReadmeExample runs the README's example, and expects the output shown there.
func TestReadmeExample(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)\\$ go run ./cmd/kcheck (\\S+)\n(.*?)```").FindSubmatch(readme)
	if example == nil {
		t.Fatal("the README has no example")
	}
	cmd := exec.Command("kcheck", string(example[1])) // the test binary, which TestMain puts on PATH
	cmd.Dir = "../.."
	if got, _ := cmd.Output(); string(got) != string(example[2]) {
		t.Errorf("the example prints:\n%s", got)
	}
}
