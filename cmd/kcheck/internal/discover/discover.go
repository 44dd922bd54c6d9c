// Package discover finds the Python files and notebooks under some paths.
package discover

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"kcheck/cmd/kcheck/internal/config"
	"kcheck/cmd/kcheck/internal/files"
	"kcheck/internal/model"
)

// Options says how to search.
type Options struct {
	Cwd      files.Dir
	Settings *config.Resolver
	// NoIgnore includes what git ignores.
	NoIgnore bool
	// ForceExclude applies the exclusions to the given paths too.
	ForceExclude bool
}

// A File is a file to check.
type File struct {
	Path     string // as reports name it
	Settings *config.Settings
	target   string // what a symbolic link leads to, named likewise
}

// toolFolders hold other people's code, or copies of the user's.
var toolFolders = []string{
	".bzr", ".direnv", ".eggs", ".git", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox", ".pixi",
	".pyenv", ".pytest_cache", ".ruff_cache", ".svn", ".tox", ".venv", ".virtual_documents", "__MACOSX",
	"__pycache__", "__pypackages__", "dist-packages", "node_modules", "site-packages",
}

// toolFoldersUnlessPackages have names that a Python package might have too.
var toolFoldersUnlessPackages = []string{"_build", "dist", "venv"}

// Find returns the files under paths, each once and in order of path, and the
// paths that it could not read. The error is a fault in a settings file.
func Find(paths []string, options Options) ([]File, []model.FileError, error) {
	s := &search{Options: options}
	s.workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		s.start(options.Cwd.Abs(path))
	}
	_ = s.workers.Wait() // workers record their errors in s
	if len(s.faults) > 0 {
		return nil, nil, slices.MinFunc(s.faults, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	}
	slices.SortFunc(s.unreadable, func(a, b model.FileError) int { return cmp.Compare(a.Path, b.Path) })
	return distinct(s.found), slices.Compact(s.unreadable), nil
}

// Named returns the file that path names, which need not exist, unless it is excluded.
func Named(path string, options Options) ([]File, error) {
	abs := options.Cwd.Abs(path)
	settings, err := options.Settings.Folder(files.Dir(abs).Parent())
	if err != nil || options.forcedOut(abs, settings) {
		return nil, err
	}
	return []File{{Path: options.Cwd.Name(abs), Settings: settings}}, nil
}

func (o *Options) forcedOut(abs string, settings *config.Settings) bool {
	if !o.ForceExclude {
		return false
	}
	rest, _ := o.Cwd.Inside(abs)
	return settings.ExcludesWithin(abs) || slices.ContainsFunc(strings.Split(rest, "/"), isToolFolder)
}

func isToolFolder(name string) bool { return slices.Contains(toolFolders, name) }

// distinct sorts the files, and drops repeats and links to files that it keeps.
func distinct(found []File) []File {
	slices.SortFunc(found, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	found = slices.CompactFunc(found, func(a, b File) bool { return a.Path == b.Path })
	kept := make(map[string]bool, len(found))
	for _, file := range found {
		kept[file.Path] = file.target == ""
	}
	return slices.DeleteFunc(found, func(file File) bool {
		if file.target == "" {
			return false
		}
		repeat := kept[file.target]
		kept[file.target] = true
		return repeat
	})
}

type search struct {
	Options
	workers errgroup.Group

	mu         sync.Mutex
	found      []File
	unreadable []model.FileError
	faults     []error
}

// A folder is a directory, with what applies to it from above.
type folder struct {
	dir      files.Dir
	settings *config.Settings
	ignored  *ignoreFile
	given    bool // the user named it
}

func (s *search) start(abs string) {
	info, err := os.Lstat(abs)
	isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
	if isLink {
		info, err = os.Stat(abs)
	}
	if err != nil {
		s.cannotRead(abs, err)
		return
	}
	if !info.IsDir() {
		named, err := Named(abs, s.Options)
		if isLink && named != nil {
			named[0].target = s.target(abs)
		}
		s.record(named, err)
		return
	}
	root := folder{dir: files.Dir(abs), given: true}
	if root.settings, err = s.Settings.Folder(root.dir); err != nil || s.forcedOut(abs, root.settings) {
		s.record(nil, err)
		return
	}
	if !s.NoIgnore {
		root.ignored = ignoresAbove(root.dir, s.Cwd)
	}
	s.walk(root)
}

// walk costs one listing for each folder, and no call for each file but links.
func (s *search) walk(f folder) {
	entries, err := os.ReadDir(string(f.dir))
	if err != nil {
		s.cannotRead(string(f.dir), err)
		return
	}
	if !f.given && belongsToTool(f.dir, entries) {
		return
	}
	if f, err = s.enter(f, entries); err != nil {
		s.record(nil, err)
		return
	}
	var found []File
	for _, entry := range entries {
		if entry.IsDir() && isToolFolder(entry.Name()) || !entry.IsDir() && !isPython(entry.Name()) {
			continue
		}
		abs := f.dir.Abs(entry.Name())
		switch {
		case f.settings.Excludes(abs) || f.ignored.ignores(abs, entry.IsDir()):
		case entry.IsDir():
			s.descend(folder{dir: files.Dir(abs), settings: f.settings, ignored: f.ignored})
		case entry.Type().IsRegular():
			found = append(found, File{Path: s.Cwd.Name(abs), Settings: f.settings})
		case isLinkToFile(abs):
			found = append(found, File{Path: s.Cwd.Name(abs), Settings: f.settings, target: s.target(abs)})
		}
	}
	s.record(found, nil)
}

func (s *search) descend(f folder) {
	if !s.workers.TryGo(func() error { s.walk(f); return nil }) {
		s.walk(f)
	}
}

// enter applies the folder's own settings and ignore files.
func (s *search) enter(f folder, entries []fs.DirEntry) (_ folder, err error) {
	if !s.NoIgnore && !f.given && has(entries, ".git") {
		f.ignored = repositoryIgnores(f.dir)
	}
	if !s.NoIgnore && has(entries, ".gitignore") {
		f.ignored = f.ignored.with(f.dir, ".gitignore")
	}
	if !f.given {
		present := slices.DeleteFunc(slices.Clone(config.FileNames), func(name string) bool { return !has(entries, name) })
		f.settings, err = s.Settings.Subfolder(f.dir, f.settings, present)
	}
	return f, err
}

func belongsToTool(dir files.Dir, entries []fs.DirEntry) bool {
	return has(entries, "pyvenv.cfg") || has(entries, "conda-meta") ||
		slices.Contains(toolFoldersUnlessPackages, filepath.Base(string(dir))) && !has(entries, "__init__.py")
}

func has(sorted []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(e fs.DirEntry, name string) int { return cmp.Compare(e.Name(), name) })
	return found
}

func isPython(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".py", ".pyw", ".ipynb":
		return !strings.HasPrefix(name, "._") // macOS keeps a file's attributes under such a name
	}
	return false
}

func isLinkToFile(abs string) bool {
	info, err := os.Stat(abs)
	return err == nil && info.Mode().IsRegular()
}

func (s *search) target(link string) string {
	return files.Dir(files.Resolve(string(s.Cwd))).Name(files.Resolve(link))
}

func (s *search) record(found []File, fault error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = append(s.found, found...)
	if fault != nil {
		s.faults = append(s.faults, fault)
	}
}

func (s *search) cannotRead(abs string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unreadable = append(s.unreadable, model.FileError{
		Location: model.Location{Path: s.Cwd.Name(abs)},
		Message:  files.Cause(err).Error(),
	})
}
