package prove

import (
	"slices"

	"kcheck/analyzer/internal/solver"
	"kcheck/internal/interp"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// A watch follows the value that one thread reads at one access.
type watch struct {
	access *ir.Access
	thread model.Thread
	used   bool         // other than by a store
	stores []*ir.Access // that it reaches
}

// usesWrappedValue reports whether what the witness's thread reads can reach an
// index, a branch or, for good, memory. With the launch and the thread as
// constants, branches such as `if i == 0: left = 0` fold away, and marks tell
// the rest.
func (p *prover) usesWrappedValue(f *fault) bool {
	everything := newKernelInfo(p.kernel.Kernel, p.kernel.memory, true)
	explorer := newWorld(everything, f.binding, f.example.values).newExplorer()
	w := &watch{access: f.access, thread: f.example.thread}
	explorer.watch = w
	explorer.finish()
	return w.used || len(w.stores) > 0 && !p.overwrites(f, w.stores)
}

// overwrites reports whether the witness's thread replaces, unread, what the
// stores make of the wrapped value, as in `b[i] = a[i - 1]; b[0] = first`.
func (p *prover) overwrites(f *fault, stores []*ir.Access) bool {
	type element struct {
		root   *ir.Array
		offset int64
	}
	tainted := map[element]bool{}
	hasWrapped, isRead := false, false
	p.replay(f.witness.Run, interp.Options{Threads: []model.Thread{f.seen.Thread}, Steps: threadSteps, Log: func(event *interp.Event) {
		at, store := element{event.Root, event.Offset}, slices.Index(stores, event.Access)
		switch {
		case event.Access == f.access && event.Index[f.axis] == f.seen.Index[f.axis]+f.seen.Extents[f.axis]:
			hasWrapped = true
		case event.Kind != model.Write:
			isRead = isRead || tainted[at]
		case hasWrapped && store >= 0:
			tainted[at], stores = true, slices.Delete(stores, store, store+1)
		default:
			delete(tainted, at)
		}
	}})
	return len(stores) == 0 && len(tainted) == 0 && !isRead
}

func (w *watch) note(marks solver.Marks) { w.used = w.used || marks&watched != 0 }

func (e *explorer) watchUses(s ir.Stmt) {
	if _, ok := s.(*ir.Assign); ok {
		return
	}
	uses := deciding(s)
	if store, ok := s.(*ir.Store); !ok {
		uses = append(uses, operands(s)...)
	} else if e.marksOf(e.values.eval(store.Value))&watched != 0 && !slices.Contains(e.watch.stores, store.Access) {
		e.watch.stores = append(e.watch.stores, store.Access)
	}
	for _, x := range uses {
		if x != nil {
			e.watch.note(e.marksOf(e.values.eval(x)))
		}
	}
}

func (e *explorer) watchedThread(x ir.Special) value {
	thread := e.watch.thread
	switch x.Register {
	case ir.ThreadIdx:
		return integer(solver.Const(thread.Thread[x.Axis]))
	case ir.BlockIdx:
		return integer(solver.Const(thread.Block[x.Axis]))
	}
	return e.unknown(ir.I32, perThread)
}
