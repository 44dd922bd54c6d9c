package flat

import (
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// Outcome reads what a run recorded: one tally per probe and, if the program
// covers an array, its [Program.MarkCount] marks.
func (p *Program) Outcome(run *model.Run, tallies []Tally, marks []byte) *model.Outcome {
	outcome := &model.Outcome{GroupThreads: make([]int64, len(p.Options.Groups))}
	for i, tally := range tallies {
		if tally.Threads == 0 {
			continue
		}
		probe, thread := &p.Probes[i], run.ThreadAt(tally.Thread)
		switch probe.Kind {
		case OutOfRange, Wrapped:
			rank := probe.Values / 2
			fault := model.Fault{
				Kind: model.OutOfRange, Access: probe.Access, Axis: probe.Axis,
				Count: tally.Count, Threads: tally.Threads, Thread: thread,
				Index: slices.Clone(tally.Values[:rank]), Extents: slices.Clone(tally.Values[rank:probe.Values]),
				MadeUp: tally.Shadow.MadeUp(run),
			}
			if probe.Kind == Wrapped {
				fault.Kind = model.Wrapped
			}
			outcome.Faults = append(outcome.Faults, fault)
		case Group:
			outcome.GroupThreads[probe.Group] = tally.Threads
		case OutOfFuel:
			outcome.Timeout = probe.stop(outcome.Timeout, thread)
		case Unsupported:
			outcome.Unsupported = probe.stop(outcome.Unsupported, thread)
		}
	}
	if p.inexact != nil {
		outcome.Inexact = &model.Stop{Site: ir.Site{Span: p.inexact.Span}, Reason: p.inexact.Reason}
	}
	if p.Options.Cover != nil {
		outcome.Coverage = coverage(p.Covered(run), p.Options.Cover.ItemSize, marks, p.Options.CoverIndex)
	}
	return outcome
}

func (p *Probe) stop(earlier *model.Stop, thread model.Thread) *model.Stop {
	if earlier != nil {
		return earlier
	}
	return &model.Stop{Site: p.Site, Reason: p.Reason, Thread: thread}
}

// MadeUp spells out s for one run.
func (s Shadow) MadeUp(run *model.Run) model.MadeUp {
	madeUp := model.MadeUp{Uninitialised: s&Uninitialised != 0, Absent: s&Absent != 0}
	for i, param := range run.Kernel.Params {
		arg := &run.Args[i]
		if s&ParamBit(i) != 0 && (arg.MadeUp || param.Array != nil && run.Buffers[arg.Buffer].MadeUp) {
			madeUp.Params = append(madeUp.Params, i)
		}
	}
	return madeUp
}

// Covered returns the argument for Options.Cover, or nil.
func (p *Program) Covered(run *model.Run) *model.Argument {
	for i, param := range p.Kernel.Params {
		if param.Array != nil && param.Array == p.Options.Cover {
			return &run.Args[i]
		}
	}
	return nil
}

// MarkCount returns how many marks, of a byte each, a run needs.
func (p *Program) MarkCount(run *model.Run) int64 {
	arg := p.Covered(run)
	if arg == nil {
		return 0
	}
	return run.Buffers[arg.Buffer].Size/p.Options.Cover.ItemSize + 1
}

func coverage(arg *model.Argument, itemSize int64, marks []byte, wanted []int64) *model.Coverage {
	c := &model.Coverage{}
	index := make([]int64, len(arg.Shape))
	var visit func(axis int, offset int64)
	visit = func(axis int, offset int64) {
		if axis < len(index) {
			for i := range arg.Shape[axis] {
				index[axis] = i
				visit(axis+1, offset+i*arg.Strides[axis])
			}
			return
		}
		c.Elements++
		if marks[offset/itemSize] == 0 {
			c.Missed = c.Missed || slices.Equal(index, wanted)
			if c.Untouched++; c.Untouched == 1 {
				c.First = slices.Clone(index)
			}
		}
	}
	visit(0, arg.Offset)
	return c
}
