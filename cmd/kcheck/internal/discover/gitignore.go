package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcheck/cmd/kcheck/internal/files"
)

// An ignoreFile is a .gitignore, linked to those of the folders above it.
// The nil *ignoreFile ignores nothing.
type ignoreFile struct {
	outer *ignoreFile
	dir   files.Dir
	rules []ignoreRule
}

type ignoreRule struct {
	glob                           string
	negated, foldersOnly, anchored bool
	suffix                         string // the glob's literal end, which rejects most names at once
}

// ignoresAbove returns what git ignores in dir because of the folders above
// it. Outside a repository, those are the folders from cwd down.
func ignoresAbove(dir, cwd files.Dir) *ignoreFile {
	top, inRepository := dir.Repository()
	if _, inside := cwd.Inside(string(dir)); inside && !inRepository {
		top = cwd
	}
	var above []files.Dir
	for ; dir != top; dir = dir.Parent() {
		above = append(above, dir.Parent())
	}
	var chain *ignoreFile
	if inRepository {
		chain = repositoryIgnores(top)
	}
	for _, folder := range slices.Backward(above) {
		chain = chain.with(folder, ".gitignore")
	}
	return chain
}

func repositoryIgnores(top files.Dir) *ignoreFile {
	return (*ignoreFile)(nil).with(top, ".git/info/exclude")
}

// with adds the rules in a file of dir. As for git, one that cannot be read has none.
func (f *ignoreFile) with(dir files.Dir, name string) *ignoreFile {
	text, err := files.ReadText(dir.Abs(name))
	if err != nil {
		return f
	}
	return &ignoreFile{outer: f, dir: dir, rules: parseIgnoreRules(text)}
}

func parseIgnoreRules(text string) []ignoreRule {
	var rules []ignoreRule
	for line := range strings.SplitSeq(text, "\n") {
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		var rule ignoreRule
		glob, rule.negated = strings.CutPrefix(glob, "!")
		glob, rule.foldersOnly = strings.CutSuffix(glob, "/")
		rule.anchored = strings.Contains(glob, "/")
		glob = strings.TrimPrefix(glob, "/")
		// To git, braces are plain text, and "a/**" does not match a itself.
		glob = strings.ReplaceAll(strings.ReplaceAll(glob, "{", `\{`), "}", `\}`)
		if strings.HasSuffix(glob, "/**") {
			glob += "/*"
		}
		rule.glob, rule.suffix = glob, glob[strings.LastIndexAny(glob, `*?]\/`)+1:]
		if doublestar.ValidatePattern(glob) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// ignores applies the last matching rule of the innermost file that has one.
func (f *ignoreFile) ignores(abs string, isFolder bool) bool {
	name := filepath.Base(abs)
	for ; f != nil; f = f.outer {
		for _, rule := range slices.Backward(f.rules) {
			if rule.foldersOnly && !isFolder || !strings.HasSuffix(name, rule.suffix) {
				continue
			}
			subject := name
			if rule.anchored {
				subject, _ = f.dir.Inside(abs)
			}
			if doublestar.MatchUnvalidated(rule.glob, subject) {
				return !rule.negated
			}
		}
	}
	return false
}
