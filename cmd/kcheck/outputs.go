package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcheck/cmd/kcheck/internal/config"
	"kcheck/cmd/kcheck/internal/files"
)

var sourceExtensions = []string{".py", ".pyw", ".pyi", ".ipynb"}

// refuseOverwrite fails if the file that a flag would write is Python source,
// holds settings, or is one of the inputs. Links are followed.
func refuseOverwrite(flag, path string, inputs []string) error {
	if path == "" || path == "-" {
		return nil
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil // a folder or a device cannot be replaced
	}
	for _, name := range []string{path, files.Resolve(path)} {
		if slices.Contains(sourceExtensions, strings.ToLower(filepath.Ext(name))) {
			return fmt.Errorf("%s: %s is named like Python source, which kcheck will not overwrite", flag, path)
		} else if slices.Contains(config.FileNames, filepath.Base(name)) {
			return fmt.Errorf("%s: %s is named like a settings file, which kcheck will not overwrite", flag, path)
		}
	}
	if err == nil && slices.ContainsFunc(inputs, func(input string) bool { return sameFile(path, input) }) {
		return fmt.Errorf("%s would overwrite %s, which is an input", flag, path)
	}
	return nil
}

// refuseCollision fails if two flags name one output, which need not exist yet.
func refuseCollision(flag, path, otherFlag, other string) error {
	if path == "" || other == "" {
		return nil
	}
	if sameFile(path, other) || filepath.Base(path) == filepath.Base(other) && sameFile(filepath.Dir(path), filepath.Dir(other)) {
		return fmt.Errorf("%s and %s both name %s", flag, otherFlag, path)
	}
	return nil
}

func sameFile(a, b string) bool {
	x, xErr := os.Stat(a)
	y, yErr := os.Stat(b)
	return xErr == nil && yErr == nil && os.SameFile(x, y)
}
