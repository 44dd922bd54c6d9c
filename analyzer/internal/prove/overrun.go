package prove

import (
	"cmp"
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// sharesCause reports whether one change would mend both f and g.
func (f *fault) sharesCause(g *fault) bool {
	switch {
	case (f.severity == model.Note) != (g.severity == model.Note):
		return false
	case f.cause == model.FixedArrayOverrun && g.cause == f.cause && f.access.Array != nil && g.access.Array != nil &&
		(f.access.Array.Span == g.access.Array.Span || f.access.Space == ir.DynamicShared && g.access.Space == ir.DynamicShared):
		return true
	case f.cause == model.WrongAxis && g.cause == f.cause && f.access.Span == g.access.Span:
		return true
	case f.guard != nil && g.guard != nil:
		return f.guard.Test == g.guard.Test || f.guard.Comparison == g.guard.Comparison
	case g.guard != nil:
		return g.guard.Flaw != model.OtherLimit && f.isBehind(g.guard)
	case f.guard != nil:
		return g.sharesCause(f)
	case f.lacksGuard() || g.lacksGuard():
		return f.lacksGuard() && g.lacksGuard()
	case f.cause == model.ArgumentTooSmall:
		return g.cause == f.cause && f.binding.Launch.Span == g.binding.Launch.Span
	}
	return f.cause == g.cause && f.access.Name == g.access.Name
}

func (f *fault) lacksGuard() bool {
	return f.cause == model.Unguarded || f.cause != model.ArgumentTooSmall && f.positionAxis(f.index()) >= 0
}

// isBehind reports whether guard was meant to limit f's index.
func (f *fault) isBehind(guard *model.Guard) bool {
	return slices.ContainsFunc(f.literals(), func(l pathLiteral) bool {
		return l.guardTag != nil && l.test == guard.Test && f.concerns(l)
	})
}

// groupFaults makes one overrun of each cause. The faults are in source order.
func groupFaults(kernel *model.Kernel, faults []*fault) []*model.Overrun {
	// Those with a guard to blame found the groups that the others may join.
	slices.SortStableFunc(faults, func(a, b *fault) int { return cmp.Compare(a.blameless(), b.blameless()) })
	var groups [][]*fault
	for _, f := range faults {
		if i := slices.IndexFunc(groups, func(group []*fault) bool { return f.sharesCause(group[0]) }); i >= 0 {
			groups[i] = append(groups[i], f)
		} else {
			groups = append(groups, []*fault{f})
		}
	}
	var overruns []*model.Overrun
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b *fault) int {
			return cmp.Or(b.severity.Compare(a.severity), cmp.Compare(a.rank(), b.rank()))
		})
		overruns = append(overruns, newOverrun(kernel, group))
	}
	return overruns
}

func (f *fault) blameless() int {
	if f.guard == nil {
		return 1
	}
	return 0
}

// rank puts first the fault that says most: a wrap is the mildest, and a write
// does more harm than a read.
func (f *fault) rank() int {
	rank := 2 * int(f.cause)
	if f.seen.Kind == model.Wrapped {
		rank += 100
	}
	if f.kind() == model.Read {
		rank++
	}
	return rank
}

// kind returns the strongest use of the element: `a[i] += 1` counts as a write.
func (f *fault) kind() model.AccessKind {
	kind := model.Read
	for _, v := range f.visitsOf(f.access) {
		kind = max(kind, v.kind)
	}
	return kind
}

func newOverrun(kernel *model.Kernel, group []*fault) *model.Overrun {
	first := group[0]
	o := &model.Overrun{
		Defect: first.defect(kernel, first.severity, first.witness),
		Cause:  first.cause, Guard: first.guard, Broken: first.broken, Unused: first.unused,
		RandomStates: holdsRandomStates(first.access),
		Reach:        first.reach(), GridAxes: first.gridAxes(first.visit),
	}
	if arg := first.arrays[first.access.Array]; arg != nil {
		o.Allocation = arg.Storage.Span
	}
	for _, f := range group {
		isListed := slices.ContainsFunc(o.Breaches, func(b model.Breach) bool {
			return b.Access.Span == f.access.Span && b.Axis == f.axis && (b.Index < 0) == (f.side != pastEnd)
		})
		if isListed {
			continue
		}
		o.Breaches = append(o.Breaches, model.Breach{
			Access: f.access, Axis: f.axis, Kind: f.kind(), Index: f.seen.Index[f.axis], Extent: f.seen.Extents[f.axis],
		})
		if !slices.Contains(o.Witness.Sites, f.access.Span) {
			o.Witness.Sites = append(o.Witness.Sites, f.access.Span)
		}
	}
	return o
}

func (w *world) defect(kernel *model.Kernel, severity model.Severity, witness *model.Witness) model.Defect {
	d := model.Defect{Kernel: kernel, Severity: severity, Witness: witness}
	if !w.free {
		d.Launch = w.binding.Launch
	}
	return d
}
