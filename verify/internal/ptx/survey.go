//go:build ignore

// Survey measures how many of the kernels in some projects compile to PTX that
// ptxas accepts, with no unsupported part. It lists those that do not.
//
//	go run verify/internal/ptx/survey.go [-skip REGEXP] FOLDER...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"kcheck/analyzer"
	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
	"kcheck/verify/internal/ptx"
)

func main() {
	skip := flag.String("skip", `/venv/|/\.ipynb_checkpoints/`, "paths to leave out")
	flag.Parse()
	scratch, err := os.MkdirTemp("", "survey")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)

	var kernels, assembled, supported int
	for _, folder := range flag.Args() {
		result, err := analyzer.Check(context.Background(), analyzer.Options{Paths: sources(folder, regexp.MustCompile(*skip))})
		if err != nil {
			log.Print(folder, ": ", err)
			continue
		}
		kernels += result.Summary.Kernels
		for _, instance := range firstInstances(result.Instances) {
			program := flat.Compile(instance.IR, flat.Options{})
			if err := assemble(program, filepath.Join(scratch, "kernel.ptx")); err != nil {
				fmt.Printf("%s\t%s\trejected\t%q\n", folder, instance.Kernel.Name, err)
				continue
			}
			assembled++
			if i := slices.IndexFunc(program.Probes, func(p flat.Probe) bool { return p.Kind == flat.Unsupported }); i >= 0 {
				fmt.Printf("%s\t%s\tunsupported\t%q\n", folder, instance.Kernel.Name, program.Probes[i].Reason)
				continue
			}
			supported++
		}
	}
	fmt.Printf("%d kernels: ptxas accepts %d, of which %d have no unsupported part\n", kernels, assembled, supported)
}

func sources(folder string, skip *regexp.Regexp) (paths []string) {
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if extension := filepath.Ext(path); (extension == ".py" || extension == ".ipynb") && !skip.MatchString(filepath.ToSlash(path)) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	return paths
}

func firstInstances(all []*model.Instance) (first []*model.Instance) {
	seen := map[ir.Span]bool{}
	for _, instance := range all {
		if instance.IR != nil && !seen[instance.Kernel.Span] {
			seen[instance.Kernel.Span], first = true, append(first, instance)
		}
	}
	return first
}

// assemble makes up a launch that is large on every axis, so that specialising
// to it drops little code.
func assemble(program *flat.Program, path string) error {
	run := &model.Run{Kernel: program.Kernel, Grid: model.Dim3{1000, 1000, 1000}, Block: model.Dim3{64, 4, 4}, SharedBytes: 4096}
	for _, param := range program.Kernel.Params {
		arg := model.Argument{Scalar: ir.Int(8), Buffer: len(run.Buffers)}
		if array := param.Array; array != nil {
			arg.Shape = slices.Repeat([]int64{100}, array.Rank)
			arg.Strides = model.CStrides(arg.Shape, array.ItemSize)
			run.Buffers = append(run.Buffers, &model.Buffer{})
		}
		run.Args = append(run.Args, arg)
	}
	for _, screen := range []bool{false, true} {
		module, err := ptx.Compile(program, run, ptx.Options{Screen: screen})
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(module.Text), 0o600); err != nil {
			return err
		}
		if output, err := exec.Command("ptxas", "-O0", "-arch", "sm_90", "-o", path+".cubin", path).CombinedOutput(); err != nil {
			return errors.Join(err, fmt.Errorf("%.300s", output))
		}
	}
	return nil
}
