package prove

import (
	"kcheck/analyzer/internal/solver"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// A watch follows the value that one thread reads at one access.
type watch struct {
	access *ir.Access
	thread model.Thread
	used   bool
}

// isUsed reports whether what the witness's thread reads at access can reach
// memory, an index or a branch. With the launch and the thread as constants,
// branches such as `if i == 0: left = 0` fold away, and marks tell the rest.
func (e *example) isUsed(access *ir.Access) bool {
	w := e.trace.world
	everything := newKernelInfo(w.kernel.Kernel, w.kernel.memory, true)
	explorer := newWorld(everything, w.binding, e.values).newExplorer()
	explorer.watch = &watch{access: access, thread: e.thread}
	explorer.finish()
	return explorer.watch.used
}

func (w *watch) note(marks solver.Marks) { w.used = w.used || marks&watched != 0 }

func (e *explorer) watchUses(s ir.Stmt) {
	if _, ok := s.(*ir.Assign); ok {
		return
	}
	for _, x := range append(deciding(s), operands(s)...) {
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
