package prove

import (
	"cmp"
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// A causeKey is the same for faults that one change would mend.
type causeKey struct {
	guard ir.Span
	// A fault with no guard to blame goes with the others of its kind, and,
	// unless a guard is what is missing, of its array.
	cause model.Cause
	array ir.Span
	note  bool
}

func (f *fault) causeKey() causeKey {
	key := causeKey{note: f.severity == model.Note}
	switch {
	case f.guard != nil:
		key.guard = f.guard.Test
	case f.cause == model.Unguarded, f.cause == model.NegativeIndex && f.positionAxis(f.index()) >= 0:
		key.cause = model.Unguarded
	case f.cause == model.ArgumentTooSmall:
		key.cause, key.array = f.cause, f.binding.Launch.Span
	case f.access.Array != nil:
		key.cause, key.array = f.cause, f.access.Array.Span
	default:
		key.cause, key.array = f.cause, f.access.Span
	}
	return key
}

// groupFaults makes one overrun of each cause. The faults are in source order.
func groupFaults(kernel *model.Kernel, faults []*fault) []*model.Overrun {
	var keys []causeKey
	groups := map[causeKey][]*fault{}
	for _, f := range faults {
		key := f.causeKey()
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], f)
	}
	var overruns []*model.Overrun
	for _, key := range keys {
		group := groups[key]
		slices.SortStableFunc(group, func(a, b *fault) int {
			return cmp.Or(b.severity.Compare(a.severity), cmp.Compare(a.rank(), b.rank()))
		})
		overruns = append(overruns, newOverrun(kernel, group))
	}
	return overruns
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
		Reach: first.reach(), GridAxes: first.gridAxes(first.visit),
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
