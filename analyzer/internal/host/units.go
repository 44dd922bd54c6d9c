package host

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"kcheck/analyzer/internal/names"
)

// maxSearchRounds bounds how many imports away a caller is looked for.
const maxSearchRounds = 4

// maxKernelHomes bounds the modules that are noted for one name of a kernel.
const maxKernelHomes = 32

// A unit is a module whose code is entered from outside.
type unit struct {
	*outline
	source   *names.Module
	packages []string // see [names.Module.Packages]
	isCUDA   bool     // it names Numba CUDA itself
	// isHelper means that it is not entered, and only tells which calls matter.
	isHelper bool
	// hops counts the modules that calls cross on the way from this one to a
	// launch, a kernel or a copy.
	hops int
}

const unreachable = math.MaxInt32

// findUnits gathers the given modules and those that lead into them.
func (p *program) findUnits(ctx context.Context) {
	known, helpers := map[*names.Module]bool{}, map[*names.Module]*unit{}
	for _, u := range p.addUnits(ctx, p.project.Helpers()) {
		u.isHelper, helpers[u.source] = true, u
	}
	next := p.project.Seeds()
	for round := 0; len(next) > 0 && ctx.Err() == nil; round++ {
		var fresh []*names.Module
		for _, source := range next {
			if u := helpers[source]; u != nil {
				u.isHelper = false
			} else if !known[source] {
				fresh = append(fresh, source)
			}
			known[source] = true
		}
		p.addUnits(ctx, fresh)
		if p.link(); round == maxSearchRounds {
			return
		}
		next = p.project.Importers(ctx, p.offers(), known)
	}
}

// offers returns what each unit offers, of its own or by importing it. A package
// is listed in any case, since it may pass on anything.
func (p *program) offers() map[*names.Module][]string {
	offers, isOffered := map[*names.Module][]string{}, map[string]bool{}
	for _, u := range p.units {
		if offered := u.offers(p.leading); !u.isHelper && (len(offered) > 0 || u.source.IsPackage()) {
			offers[u.source] = offered
			for _, name := range offered {
				isOffered[name] = true
			}
		}
	}
	for _, u := range p.units {
		for word := range u.imported {
			if isOffered[word] && !u.isHelper {
				offers[u.source] = append(offers[u.source], word)
			}
		}
	}
	return offers
}

func (p *program) addUnits(ctx context.Context, sources []*names.Module) []*unit {
	units := make([]*unit, len(sources))
	names.InParallel(ctx, len(sources), func(i int) {
		units[i] = &unit{outline: p.outline(sources[i]), source: sources[i], packages: sources[i].Packages(), isCUDA: strings.Contains(sources[i].File.Source, "cuda")}
	})
	if ctx.Err() != nil {
		return nil
	}
	for _, u := range units {
		p.addUnit(u)
	}
	return units
}

// offers returns the names by which another module can reach a launch or a
// kernel.
func (u *unit) offers(leading map[string]bool) []string {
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
	for _, alias := range u.reexports() {
		if leading[u.aliases[alias]] {
			offered = append(offered, alias)
		}
	}
	if u.isCUDA && u.top.leads {
		offered = append(offered, u.results...)
	}
	return offered
}

// reexports returns the new names that a package gives to what it imports.
func (u *unit) reexports() []string {
	if !u.source.IsPackage() {
		return nil
	}
	return slices.Sorted(maps.Keys(u.aliases))
}

// A user is a function, or a module's own statements, with its module.
type user struct {
	def  *definition
	unit *unit
}

// link works out, by names alone, which functions lead to a launch and which
// have callers. What only makes a kernel or a copy matters to no caller that
// never names CUDA.
func (p *program) link() {
	var launchers, others []user
	kernelModules := map[string]bool{}
	for _, u := range p.units {
		kernelModules[u.source.Name] = kernelModules[u.source.Name] || u.isCUDA && u.top.makesKernels
	}
	for _, u := range p.units {
		u.hops = unreachable
		// Elsewhere, a call with no configuration is through a table of functions.
		knowsKernels := u.isCUDA
		for word := range u.imported {
			knowsKernels = knowsKernels || kernelModules[word]
		}
		for _, d := range u.bodies {
			d.callers, d.leads = 0, false
			isSource := u.isCUDA && !d.readsThread && (d.makesKernels || d.copies || p.namesKernel(u, d))
			switch {
			case knowsKernels && len(d.sites) > 0, slices.ContainsFunc(d.sites, hasConfiguration):
				launchers, u.hops = append(launchers, user{d, u}), 0
			case isSource:
				others, u.hops = append(others, user{d, u}), 0
			}
		}
	}
	p.spread(launchers, true)
	p.spread(others, false)
}

// spread marks some functions as leading, and then their callers, nearest first.
func (p *program) spread(sources []user, toAnyModule bool) {
	var work []user
	reach := func(u user, hops int) {
		if u.unit.hops = min(u.unit.hops, hops); !u.def.leads {
			u.def.leads, work = true, append(work, u)
		}
	}
	for _, source := range sources {
		reach(source, 0)
	}
	for ; len(work) > 0; work = work[1:] {
		callee := work[0]
		d, name := callee.def, callee.def.name
		if d.outer == nil {
			continue
		}
		reach(user{d.outer, callee.unit}, callee.unit.hops)
		if name == "__init__" && d.class != nil {
			name = d.class.Name
		}
		p.leading[name] = true
		callers := p.users[name]
		if (name == "forward" || name == "__call__") && d.class != nil {
			callers = slices.Concat(callers, p.users[d.class.Name])
		}
		for _, alias := range p.renamed[name] {
			callers = slices.Concat(callers, p.users[alias])
		}
		for _, caller := range callers {
			if caller.def != d && (caller.unit == callee.unit || p.canSee(caller.unit, callee.unit, d)) {
				if d.callers++; toAnyModule || caller.unit.isCUDA || d.makesKernels && caller.unit.hops == 0 {
					reach(caller, callee.unit.hops+1)
				}
			}
		}
	}
}

// addUnit indexes the calls and the assignments that u makes to other modules.
func (p *program) addUnit(u *unit) {
	p.units = append(p.units, u)
	for name := range u.kernelNames {
		if len(p.kernelHomes[name]) < maxKernelHomes {
			p.kernelHomes[name] = append(p.kernelHomes[name], u)
		}
	}
	for _, patch := range u.patches {
		p.patches[patch[0]] = append(p.patches[patch[0]], change{patch[1], true})
	}
	for _, alias := range u.reexports() {
		p.renamed[u.aliases[alias]] = append(p.renamed[u.aliases[alias]], alias)
	}
	for _, d := range u.bodies {
		for name, called := range d.mentions {
			if called {
				name = cmp.Or(u.aliases[name], name)
				p.users[name] = append(p.users[name], user{d, u})
			}
		}
	}
}

func (p *program) canSee(from, to *unit, d *definition) bool {
	if d.outer != to.top {
		return false
	}
	named := from.imported[to.source.Name] || d.class == nil && from.imported[d.name] || d.class != nil && from.imported[d.class.Name]
	for _, name := range to.packages {
		named = named || d.class == nil && from.imported[name] && from.wholeModules[name]
	}
	named = named || slices.ContainsFunc(p.renamed[d.name], func(alias string) bool { return from.imported[alias] })
	return named && (to.isHelper || p.project.SameProject(from.source, to.source))
}

// namesKernel reports whether a plain function names a kernel in its
// sight, as it must to call it, to configure it or to hand it on.
func (p *program) namesKernel(u *unit, d *definition) bool {
	if isDecorated(d) && d.class == nil {
		return false
	}
	for name := range d.mentions {
		name = cmp.Or(u.aliases[name], name)
		isImported := func(home *unit) bool { return u.imported[name] || u.imported[home.source.Name] }
		if u.kernelNames[name] || slices.ContainsFunc(p.kernelHomes[name], isImported) {
			return true
		}
	}
	return false
}
