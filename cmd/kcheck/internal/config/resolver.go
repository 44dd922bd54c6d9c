package config

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"

	"kcheck/cmd/kcheck/internal/files"
)

// Options is what the command line says about settings.
type Options struct {
	Values
	File     string // use this file for every folder
	Isolated bool   // use no file
}

// A Resolver finds the settings of folders. It is safe for concurrent use.
type Resolver struct {
	cwd      files.Dir
	flags    *Settings
	fixed    *Settings // set if every folder has the same
	byFolder sync.Map  // files.Dir to *Settings
}

// NewResolver returns a resolver for a command that runs in cwd.
func NewResolver(cwd files.Dir, options Options) (*Resolver, error) {
	flags, err := compile(options.Values, cwd)
	if err != nil {
		return nil, fmt.Errorf("--%w", err)
	}
	r := &Resolver{cwd: cwd, flags: flags}
	switch {
	case options.Isolated:
		r.fixed = flags
	case options.File != "":
		if r.fixed, err = r.load(cwd.Abs(options.File), cwd); err == nil && r.fixed == nil {
			err = fmt.Errorf("%s: there is no [tool.kcheck] table", options.File)
		}
	}
	return r, err
}

// Folder returns the settings for the files in dir.
func (r *Resolver) Folder(dir files.Dir) (*Settings, error) {
	if r.fixed != nil {
		return r.fixed, nil
	}
	if known, ok := r.byFolder.Load(dir); ok {
		return known.(*Settings), nil
	}
	settings, err := r.own(dir, FileNames)
	switch {
	case err != nil:
		return nil, err
	case settings != nil:
	case dir.Parent() == dir:
		settings = r.flags
	default:
		if settings, err = r.Folder(dir.Parent()); err != nil {
			return nil, err
		}
	}
	r.byFolder.Store(dir, settings)
	return settings, nil
}

// Subfolder is Folder for a caller that knows the settings of dir's parent,
// and which of [FileNames] dir holds.
func (r *Resolver) Subfolder(dir files.Dir, parent *Settings, present []string) (*Settings, error) {
	if r.fixed != nil {
		return r.fixed, nil
	}
	settings, err := r.own(dir, present)
	if err != nil {
		return nil, err
	}
	if settings == nil {
		settings = parent
	}
	r.byFolder.Store(dir, settings)
	return settings, nil
}

// own returns the settings in the first of the named files that has some, or nil.
func (r *Resolver) own(dir files.Dir, names []string) (*Settings, error) {
	for _, name := range names {
		settings, err := r.load(dir.Abs(name), dir)
		absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		if settings != nil || err != nil && !absent {
			return settings, err
		}
	}
	return nil, nil
}

func (r *Resolver) load(abs string, root files.Dir) (*Settings, error) {
	name := r.cwd.Name(abs)
	text, err := files.ReadText(abs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	values, err := parseFile(name, text)
	if values == nil {
		return nil, err
	}
	settings, err := compile(*values, root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return settings.overriddenBy(r.flags), nil
}
