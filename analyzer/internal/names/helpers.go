package names

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// maxHelperDepth bounds how many imports away a launch is looked for.
const maxHelperDepth = 2

// Helpers returns the modules that were not given, but through which the given
// ones may launch kernels.
func (p *Project) Helpers() []*Module { return p.helpers }

// findHelpers follows the words of import lines out of the given files, and
// parses only what leads to a launch or a kernel. A given file that does becomes a seed.
func (p *Project) findHelpers(ctx context.Context, seeds [][]*Module) {
	outside := p.outsiders()
	if len(outside) == 0 {
		return
	}
	type visit struct {
		file  *source
		depth int
	}
	leads, isHelper := map[visit]bool{}, map[*source]bool{}
	var importsLaunch func(from *source, depth int) bool
	importsLaunch = func(from *source, depth int) (found bool) {
		for _, word := range p.importWords(from) {
			for _, s := range outside[word] {
				at := visit{s, depth}
				if _, seen := leads[at]; !seen && len(p.text(s, nil)) <= maxSearchBytes {
					passesOn := depth < maxHelperDepth && importsLaunch(s, depth+1)
					leads[at] = passesOn || hasLaunch(s.text) || depth == 1 && mentionsCUDA(s.text) && definesKernel(s.text)
				}
				if leads[at] {
					found, isHelper[s] = true, true
				}
			}
		}
		return found
	}
	var files []*source
	isUser := make([]bool, len(p.members))
	for i, member := range p.members {
		if isUser[i] = importsLaunch(member, 1); isUser[i] {
			files = append(files, member)
		}
	}
	for s := range isHelper {
		files = append(files, s)
	}
	slices.SortFunc(files, func(a, b *source) int { return strings.Compare(a.abs, b.abs) })
	InParallel(ctx, len(files), func(i int) { p.parse(files[i], nil) })
	for _, s := range files {
		if isHelper[s] {
			p.helpers = append(p.helpers, s.modules...)
		}
	}
	for i, member := range p.members {
		if isUser[i] {
			seeds[i] = member.modules
		}
	}
}

// outsiders returns, by module name, the files that the given ones can import:
// the rest of their project, and what they add to sys.path.
func (p *Project) outsiders() map[string][]*source {
	var roots []root
	isKnown := map[*source]bool{}
	for _, member := range p.members {
		dir := filepath.Dir(member.abs)
		roots, isKnown[member] = append(roots, p.rootOf(dir)), true
		for _, path := range addedPaths(member.text) {
			if added := filepath.Join(dir, path); !p.rootOf(added).marked {
				roots = append(roots, root{dir: added})
			}
		}
	}
	byName, isListed := map[string][]*source{}, map[root]bool{}
	for _, top := range roots {
		if isListed[top] {
			continue
		}
		isListed[top] = true
		for _, s := range p.listing(top) {
			if isKnown[s] || filepath.Ext(s.abs) != ".py" {
				continue
			}
			dir, base := filepath.Split(s.abs)
			name := stem(base)
			if base == packageFile {
				name = filepath.Base(dir)
			}
			byName[name], isKnown[s] = append(byName[name], s), true
		}
	}
	return byName
}
