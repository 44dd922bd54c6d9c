//go:build tools

// Mutate measures kcheck's recall. In the repository's root:
//
//	go run -tags tools ./tools/mutate [-exclude NAME] FOLDER...
//
// Each folder is one project, whose code is read and never run. Mutate weakens
// the guards of the kernels that have no finding, one at a time. The
// interpreter then looks for a launch in which the mutant indexes out of range
// and the original does not. Of the mutants that have one, it prints the share
// that kcheck reports, and lists the rest.
package main

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

func main() {
	var excluded []string
	flag.Func("exclude", "skip folders with this `name`; may be repeated", func(name string) error {
		excluded = append(excluded, name)
		return nil
	})
	sample := flag.Int("sample", 6, "the most mutants of one kernel to try")
	flag.Parse()
	if flag.NArg() == 0 || *sample < 1 {
		fmt.Fprintln(os.Stderr, "usage: mutate [flags] FOLDER...")
		flag.PrintDefaults()
		os.Exit(2)
	}
	result, err := measureAll(context.Background(), flag.Args(), excluded, *sample)
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutate:", err)
		os.Exit(2)
	}
	result.print(os.Stdout)
}

func measureAll(ctx context.Context, folders, excluded []string, sample int) (*tally, error) {
	tallies := make([]*tally, len(folders))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, folder := range folders {
		group.Go(func() error {
			paths, err := sources(folder, excluded)
			if err != nil {
				return err
			}
			if tallies[i], err = measure(ctx, paths, sample); err != nil {
				return fmt.Errorf("%s: %w", folder, err)
			}
			tallies[i].printShare(os.Stderr, folder, func(*mutant) bool { return true })
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	total := &tally{}
	for _, t := range tallies {
		total.add(t)
	}
	return total, nil
}

// sources lists the scripts and notebooks of a folder, leaving out hidden ones.
func sources(folder string, excluded []string) ([]string, error) {
	var paths []string
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != folder && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(excluded, entry.Name())):
			return fs.SkipDir
		case !entry.IsDir() && (filepath.Ext(path) == ".py" || filepath.Ext(path) == ".ipynb"):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}
