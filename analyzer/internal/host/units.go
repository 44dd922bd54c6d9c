package host

import (
	"context"
	"slices"
	"strings"

	"kcheck/analyzer/internal/names"
)

// maxSearchRounds bounds how many imports away a caller is looked for.
const maxSearchRounds = 4

// A unit is a module whose code is entered from outside.
type unit struct {
	*outline
	source *names.Module
	isCUDA bool // it names Numba CUDA itself
}

// findUnits gathers the given modules and those that lead into them.
func (p *program) findUnits(ctx context.Context) {
	known := map[*names.Module]bool{}
	next := p.project.Seeds()
	for round := 0; ; round++ {
		next = slices.DeleteFunc(slices.Clone(next), func(source *names.Module) bool { return known[source] })
		fresh := make([]*unit, len(next))
		names.InParallel(ctx, len(next), func(i int) {
			text := next[i].File.Source
			fresh[i] = &unit{outline: p.outline(next[i]), source: next[i], isCUDA: strings.Contains(text, "cuda")}
		})
		if len(next) == 0 || ctx.Err() != nil {
			return
		}
		for _, source := range next {
			known[source] = true
		}
		p.units = append(p.units, fresh...)
		for _, u := range fresh {
			for _, patch := range u.patches {
				p.patches[patch[0]] = append(p.patches[patch[0]], change{patch[1], true})
			}
		}
		if p.link(); round == maxSearchRounds {
			return
		}
		// A module that offers nothing of its own may pass on what others do.
		offers := map[*names.Module][]string{}
		for _, u := range p.units {
			if offered := u.offers(); len(offered) > 0 || u.source.IsPackage() {
				offers[u.source] = offered
			}
		}
		next = p.project.Importers(ctx, offers)
	}
}

// offers returns the names by which another module can reach a launch or a
// kernel.
func (u *unit) offers() []string {
	var offered []string
	for _, d := range u.definitions {
		switch {
		case d.outer != u.top:
		case d.leads && d.class != nil:
			offered = append(offered, d.class.Name)
		case d.leads || d.readsThread || u.isCUDA && u.top.makesKernels && d.class == nil:
			offered = append(offered, d.name)
		}
	}
	if u.isCUDA && u.top.leads {
		offered = append(offered, u.results...)
	}
	return offered
}

// link works out, by names alone, which functions lead to a launch and which
// have callers.
func (p *program) link() {
	type user struct {
		def  *definition
		unit *unit
	}
	users := map[string][]user{}
	var work []user
	for _, u := range p.units {
		for _, d := range append(slices.Clip(u.definitions), u.top) {
			d.callers = 0
			d.leads = len(d.sites) > 0 || u.isCUDA && !d.readsThread && (d.makesKernels || d.copies)
			if d.leads {
				work = append(work, user{d, u})
			}
			for name, called := range d.mentions {
				if original, ok := u.aliases[name]; ok {
					name = original
				}
				if called {
					users[name] = append(users[name], user{d, u})
				}
			}
		}
	}
	reach := func(u user) {
		if !u.def.leads {
			u.def.leads, work = true, append(work, u)
		}
	}
	for len(work) > 0 {
		callee := work[len(work)-1]
		work = work[:len(work)-1]
		d, name := callee.def, callee.def.name
		if d.outer == nil {
			continue
		}
		reach(user{d.outer, callee.unit})
		if name == "__init__" && d.class != nil {
			name = d.class.Name
		}
		p.leading[name] = true
		for _, caller := range users[name] {
			if caller.def != d && (caller.unit == callee.unit || p.canSee(caller.unit, callee.unit, d)) {
				d.callers++
				reach(caller)
			}
		}
	}
}

func (p *program) canSee(from, to *unit, d *definition) bool {
	if d.outer != to.top {
		return false
	}
	named := from.imported[to.source.Name] || d.class == nil && from.imported[d.name] || d.class != nil && from.imported[d.class.Name]
	for _, name := range to.source.Packages() {
		named = named || d.class == nil && from.imported[name] && from.wholeModules[name]
	}
	return named && p.project.SameProject(from.source, to.source)
}
