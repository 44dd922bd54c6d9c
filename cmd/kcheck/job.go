package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"kcheck/analyzer"
	"kcheck/cmd/kcheck/internal/baseline"
	"kcheck/cmd/kcheck/internal/config"
	"kcheck/cmd/kcheck/internal/discover"
	"kcheck/cmd/kcheck/internal/files"
	"kcheck/internal/model"
	"kcheck/pyparse"
	"kcheck/rules"
)

// A job is what the user asked to have checked, and how.
type job struct {
	flags    *reportFlags
	cwd      files.Dir
	resolver *config.Resolver

	paths      []string // of the files, in order
	settings   map[string]*config.Settings
	unreadable []model.FileError
	stdin      string            // the path that standard input stands for, if it was read
	overlay    map[string][]byte // standard input, and fixed files

	decorators []string
	strict     bool // for some file
	baseline   *baseline.Baseline
}

// newJob reads the settings and finds the files.
func newJob(cmd *cobra.Command, flags *reportFlags, args []string) (*job, error) {
	if err := flags.checkOutputs(args); err != nil {
		return nil, err
	}
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	j := &job{flags: flags, cwd: files.Dir(cwd), settings: map[string]*config.Settings{}, overlay: map[string][]byte{}}
	options, err := flags.configOptions()
	if err != nil {
		return nil, err
	}
	if j.resolver, err = config.NewResolver(j.cwd, options); err != nil {
		return nil, err
	}
	if err := j.openBaseline(); err != nil {
		return nil, err
	}
	found, err := j.find(cmd, args)
	if err != nil {
		return nil, err
	}
	for _, file := range found {
		if j.settings[file.Path] == nil {
			j.paths, j.settings[file.Path] = append(j.paths, file.Path), file.Settings
		}
		j.strict = j.strict || file.Settings.Strict
		for _, name := range file.Settings.Decorators {
			if !slices.Contains(j.decorators, name) {
				j.decorators = append(j.decorators, name)
			}
		}
	}
	return j, nil
}

func (j *job) openBaseline() (err error) {
	switch {
	case j.flags.baseline != "":
		j.baseline, err = baseline.Load(j.flags.baseline, j.cwd)
	case j.flags.writeBaseline != "":
		j.baseline, err = baseline.Open(j.flags.writeBaseline, j.cwd)
	}
	return err
}

func (j *job) find(cmd *cobra.Command, args []string) (found []discover.File, err error) {
	options := discover.Options{Cwd: j.cwd, Settings: j.resolver, NoIgnore: j.flags.noIgnore, ForceExclude: j.flags.forceExclude}
	switch {
	case len(args) == 0 && j.flags.stdinFilename != "":
		args = []string{"-"}
	case len(args) == 0 && j.flags.noDefaultPath:
		return nil, nil
	case len(args) == 0:
		args = []string{"."}
	case j.flags.stdinFilename != "" && !slices.Contains(args, "-"):
		return nil, errors.New("--stdin-filename needs - among the paths")
	}
	paths := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-" })
	if found, j.unreadable, err = discover.Find(paths, options); err != nil {
		return nil, err
	}
	j.suggestCommand(cmd, args[0])
	if len(paths) == len(args) {
		return found, nil
	}
	if err := j.readStdin(cmd.InOrStdin()); err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	piped, err := discover.Named(j.stdin, options)
	return append(found, piped...), err
}

// suggestCommand helps the user whose mistyped command was taken for a path.
func (j *job) suggestCommand(cmd *cobra.Command, first string) {
	i := slices.IndexFunc(j.unreadable, func(e model.FileError) bool { return e.Path == first })
	if commands := cmd.SuggestionsFor(first); i >= 0 && len(commands) > 0 {
		j.unreadable[i].Message += fmt.Sprintf("; did you mean `kcheck %s`?", commands[0])
	}
}

func (j *job) readStdin(stdin io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(stdin, pyparse.MaxFileSize+1))
	if err != nil {
		return files.Cause(err)
	} else if len(data) > pyparse.MaxFileSize {
		return fmt.Errorf("larger than %d MiB", pyparse.MaxFileSize>>20)
	}
	switch {
	case j.flags.stdinFilename != "":
		j.stdin = j.cwd.Name(j.flags.stdinFilename)
	case bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte("{")) && bytes.Contains(data, []byte(`"cell_type"`)):
		j.stdin = "<stdin>.ipynb" // as Python it would be one harmless dict
	default:
		j.stdin = "<stdin>"
	}
	j.overlay[j.stdin] = data
	return nil
}

// check runs every rule, whichever are selected, so that a fix is judged by all.
func (j *job) check(ctx context.Context, paths []string, overlay map[string][]byte, strict bool) (*analyzer.Result, error) {
	options := analyzer.Options{Paths: paths, Overlay: overlay, Decorators: j.decorators, Strict: strict}
	for _, rule := range rules.All() {
		if rule.Analyzer != nil {
			options.Rules = append(options.Rules, rule.Analyzer)
		}
	}
	return analyzer.Check(ctx, options)
}

func (j *job) isGiven(path string) bool { return j.settings[path] != nil }

// settingsFor returns the settings of a file. One that was not asked for may
// have a finding all the same, and gets the defaults if its settings are broken.
func (j *job) settingsFor(path string) *config.Settings {
	if settings := j.settings[path]; settings != nil {
		return settings
	}
	if settings, err := j.resolver.Folder(files.Dir(j.cwd.Abs(path)).Parent()); err == nil {
		return settings
	}
	return &config.Settings{}
}

func (j *job) enabled(code, path string) bool {
	return j.settingsFor(path).Enabled(code, j.cwd.Abs(path))
}
