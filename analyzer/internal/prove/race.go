package prove

import (
	"slices"

	"kcheck/analyzer/internal/solver"
	"kcheck/internal/interp"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// Limits on the search for races in one launch.
const (
	maxRaceQueries = 200
	maxRaceThreads = 24
)

// races asks the solver for pairs of threads that meet at an element, barriers
// aside, and runs those threads together.
func (s *scene) races() []*model.Hazard {
	threads := s.meetingThreads()
	if len(threads) == 0 {
		return nil
	}
	outcome := s.replay(s.run, interp.Options{Threads: threads, Steps: blockSteps, Races: true})
	races := outcome.Races
	// The solver does not see which threads the arrays' contents let through.
	if len(races) == 0 && s.trace.hasKnownContents() &&
		slices.ContainsFunc(s.trace.visits, func(v *visit) bool { return v.path.allMarks()&fromData != 0 }) {
		races = s.replay(s.run, interp.Options{Blocks: []model.Dim3{threads[0].Block}, Steps: blockSteps, Races: true}).Races
	}
	var hazards []*model.Hazard
	for _, r := range races {
		// Where an index has left its array, that is the fault to mend first.
		hasStrayed := slices.ContainsFunc(outcome.Faults, func(f model.Fault) bool {
			return f.Kind == model.OutOfRange && !f.MadeUp.Any() && (f.Thread == r.First.Thread || f.Thread == r.Second.Thread)
		})
		if hasStrayed || len(s.kernel.madeUp(r.MadeUp)) > 0 && !s.losesUpdate(r) {
			continue
		}
		isBenign := r.SameValue || s.readsBackSameValue(r, races) || s.restoresOwnValue(r)
		// The races on one array have one cause, and so have those that one barrier would mend.
		i := slices.IndexFunc(hazards, func(h *model.Hazard) bool {
			isAlike := s.trace.shareStorage(h.Witness.Root, r.Second.Access.Array) || s.needSameBarrier(h.Race, &r)
			return isAlike && isBenign == (h.Severity == model.Note)
		})
		if i < 0 {
			w := &model.Witness{Kind: model.Race, Thread: r.Second.Thread, Second: &r.First.Thread}
			describeElement(w, r.Second.Access, r.Index, r.Extents)
			h := s.newHazard(r.MadeUp, w)
			if h.Race = &r; isBenign {
				h.Severity = model.Note
			}
			i, hazards = len(hazards), append(hazards, h)
		}
		w := hazards[i].Witness
		for _, site := range []ir.Span{r.First.Access.Span, r.Second.Access.Span} {
			if !slices.Contains(w.Sites, site) {
				w.Sites = append(w.Sites, site)
			}
		}
	}
	return hazards
}

// needSameBarrier reports whether two races in shared memory each set a write
// against a separate read, with no barrier between the two writes.
func (s *scene) needSameBarrier(a, b *model.DataRace) bool {
	var writes []*ir.Access
	for _, r := range []*model.DataRace{a, b} {
		writer, other := r.Writer()
		if other.Kind != model.Read || writer.Access == other.Access || writer.Access.Space == ir.Global {
			return false
		}
		writes = append(writes, writer.Access)
	}
	barriers, phases := 0, map[int]bool{}
	ir.Walk(s.kernel.Body, func(stmt ir.Stmt) {
		if _, ok := stmt.(*ir.Barrier); ok {
			barriers++
		} else if slices.Contains(writes, ir.Accessed(stmt)) {
			phases[barriers] = true
		}
	})
	return len(phases) == 1
}

// losesUpdate reports whether each thread reads the element and then writes it,
// at an index that owes nothing to data. That is a counter or a running total,
// so it is meant for many threads even if a test on data picks them.
func (s *scene) losesUpdate(r model.DataRace) bool {
	writer, reader := r.Writer()
	writes, reads := s.trace.visitsOf(writer.Access), s.trace.visitsOf(reader.Access)
	if reader.Kind != model.Read || len(writes) == 0 || len(reads) == 0 || r.MadeUp.Absent || r.MadeUp.Uninitialised {
		return false
	}
	write, read := writes[0], reads[0]
	return slices.Index(s.accesses, reader.Access) <= slices.Index(s.accesses, writer.Access) &&
		slices.EqualFunc(write.coordinate, read.coordinate, solver.Term.Equal) &&
		s.trace.marksOfAll(write.coordinate)&^perBlock == 0
}

// readsBackSameValue reports whether r is a read of what every thread, the
// reader too, has just stored alike.
func (s *scene) readsBackSameValue(r model.DataRace, all []model.DataRace) bool {
	writer, reader := r.Writer()
	isLater := slices.Index(s.accesses, reader.Access) > slices.Index(s.accesses, writer.Access)
	return reader.Kind == model.Read && isLater && slices.ContainsFunc(all, func(other model.DataRace) bool {
		return other.SameValue && other.First.Access == writer.Access && other.Second.Access == writer.Access
	})
}

// restoresOwnValue reports whether r sets a read against a write that only puts
// back what was there, as thread 0 does in `a[i] = a[0]`.
func (s *scene) restoresOwnValue(r model.DataRace) bool {
	writer, reader := r.Writer()
	var previous ir.Stmt
	isCopy := false
	ir.Walk(s.kernel.Body, func(stmt ir.Stmt) {
		load, afterLoad := previous.(*ir.Load)
		if store, ok := stmt.(*ir.Store); ok && afterLoad && store.Access == writer.Access {
			isCopy = load.Access == reader.Access && store.Value == load.Dst
		}
		previous = stmt
	})
	if !isCopy {
		return false
	}
	var source, target int64 = -1, -2
	s.replay(s.run, interp.Options{Threads: []model.Thread{writer.Thread}, Steps: threadSteps, Log: func(event *interp.Event) {
		if event.Access == reader.Access {
			source = event.Offset
		} else if event.Access == writer.Access {
			target = event.Offset
			isCopy = isCopy && source == target
		}
	}})
	return isCopy && source == target
}

// meetingThreads returns threads among which some two may use one element, one
// of them with a plain write. It returns none if there are no such threads.
func (s *scene) meetingThreads() []model.Thread {
	a := s.trace
	if !slices.ContainsFunc(a.visits, isSharedWrite) {
		return nil
	}
	b := a.world.explore()
	var threads []model.Thread
	add := func(t model.Thread) {
		if !slices.Contains(threads, t) {
			threads = append(threads, t)
		}
	}
	queries, isUnsure := 0, false
	first, second := distinctVisits(a), distinctVisits(b)
	for i, write := range first {
		for j, other := range second {
			if !isSharedWrite(write) || other.kind == model.Write && j < i || !a.mayMeet(write.access, other.access) {
				continue
			}
			if queries++; queries > maxRaceQueries || len(threads) >= maxRaceThreads {
				isUnsure = true
				break
			}
			for _, apart := range waysApart(a, b, write.access.Space, len(a.waits) > 0 || a.kernel.usesWarps) {
				meet, isExact := sameElement(a, write, other)
				m, status := a.Solve(slices.Concat(a.given(write.path), b.given(other.path), []*solver.Formula{meet, apart})...)
				if status == solver.Unsat {
					continue
				}
				isUnsure = isUnsure || status == solver.Unknown || !isExact ||
					a.marksOfAll(write.index)&perIteration != 0 || write.path.allMarks()&fromData != 0
				if status == solver.Sat {
					add(a.threadIn(m))
					add(b.threadIn(m))
				}
			}
		}
	}
	if isUnsure {
		// Where the solver sees too little, neighbours are the likeliest to meet.
		size := s.run.Block.Count()
		for _, n := range []int64{0, 1, 2, 3, s.run.Block[0], warpSize, size - 1, size, size + 1} {
			if n < size*s.run.Grid.Count() {
				add(s.run.ThreadAt(n))
			}
		}
	}
	return threads
}

func isSharedWrite(v *visit) bool { return v.kind == model.Write && v.access.Space != ir.Local }

func (w *world) mayMeet(a, b *ir.Access) bool {
	return a.Space == b.Space && (a.Array == nil || b.Array == nil || w.shareStorage(a.Array, b.Array))
}

// distinctVisits drops the visits that repeat another, and those whose index
// comes from data that the source does not fix.
func distinctVisits(t *trace) []*visit {
	type key struct {
		array *ir.Array
		kind  model.AccessKind
		path  *path
		index string
	}
	seen := map[key]bool{}
	return slices.DeleteFunc(slices.Clone(t.visits), func(v *visit) bool {
		k := key{v.access.Array, v.kind, v.path, v.offset.Key()}
		for _, c := range v.coordinate {
			k.index += c.Key()
		}
		isRepeat := seen[k]
		seen[k] = true
		return isRepeat || t.marksOfAll(v.coordinate)&fromData != 0 && !t.hasKnownContents()
	})
}

// sameElement returns the condition for two visits to meet. It is exact unless
// they see the memory through different views.
func sameElement(t *trace, a, b *visit) (meet *solver.Formula, isExact bool) {
	x, okX := a.inRoot()
	y, okY := b.inRoot()
	if !okX || !okY || !t.sameView(a.access.Array, b.access.Array) {
		return solver.True, false
	}
	equal := []*solver.Formula{t.Eq(a.offset, b.offset)}
	for axis := range x {
		equal = append(equal, t.Eq(x[axis], y[axis]))
	}
	// An index that is out of range is another rule's to report.
	for _, v := range []*visit{a, b} {
		for axis, source := range v.access.Axes {
			if source.Extent != nil {
				equal = append(equal, t.Lt(v.index[axis], v.extent[axis]))
			}
		}
	}
	return solver.And(equal...), true
}

func (w *world) sameView(a, b *ir.Array) bool {
	x, y := w.arrays[a], w.arrays[b]
	return a == b || x != nil && y != nil && a.Rank == b.Rank && a.ItemSize == b.ItemSize &&
		x.Offset == y.Offset && x.Strides == nil && y.Strides == nil && slices.EqualFunc(w.extents[a], w.extents[b], solver.Term.Equal)
}

// waysApart returns the conditions for two threads to be distinct. Where the
// kernel synchronises, threads of one warp, of one block and of two blocks may
// be ordered differently, so each is a case of its own.
func waysApart(a, b *trace, space ir.Space, synchronises bool) []*solver.Formula {
	sameBlock := solver.True
	for axis := range 3 {
		sameBlock = solver.And(sameBlock, a.Eq(a.blockIdx[axis].Term(), b.blockIdx[axis].Term()))
	}
	x, y := a.threadNumber(), b.threadNumber()
	ways := []*solver.Formula{solver.And(sameBlock, solver.Not(a.Eq(x, y)))}
	if a.kernel.usesWarps || slices.ContainsFunc(a.waits, func(w wait) bool { return w.barrier.Scope == ir.WarpScope }) {
		warp := solver.Const(warpSize)
		ways = append(ways, solver.And(sameBlock, solver.Not(a.Eq(a.Div(x, warp), a.Div(y, warp)))))
	}
	if space == ir.Global {
		ways = append(ways, solver.Not(sameBlock))
	}
	if !synchronises {
		return []*solver.Formula{solver.Or(ways...)}
	}
	return ways
}
