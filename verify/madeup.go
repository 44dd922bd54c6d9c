package verify

import (
	"context"
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// traceSteps bounds a traced run of a whole grid, which uses one core.
const traceSteps = 200_000_000

// sortFaults tells the faults of a launch that its program really has from
// those that may rest on made-up values, whose MadeUp it fills. No trace
// follows a shape, so if any parameter was sized, every fault is in doubt.
func (s *Session) sortFaults(ctx context.Context, r request, faults []model.Fault, sized []int) (solid, doubtful []model.Fault) {
	if len(sized) > 0 {
		for _, fault := range faults {
			fault.MadeUp.Params = sized
			doubtful = append(doubtful, fault)
		}
		return nil, doubtful
	}
	suspects := allMadeUp(r.run)
	hasScratch := slices.ContainsFunc(r.run.Kernel.Arrays, func(a *ir.Array) bool { return a.Space != ir.Global && a.Data == nil })
	if len(faults) == 0 || !suspects.Any() && !hasScratch {
		return faults, nil
	}

	// The faulting blocks mostly settle the matter; the whole grid is the last resort.
	blocks := request{run: r.run, onCPU: true}
	blocks.checks.Wraps, blocks.checks.Trace = r.checks.Wraps, true
	blocks.cpu.Steps = traceSteps
	grid := blocks
	for _, fault := range faults {
		if !slices.Contains(blocks.cpu.Blocks, fault.Thread.Block) {
			blocks.cpu.Blocks = append(blocks.cpu.Blocks, fault.Thread.Block)
		}
	}
	inBlocks := s.machine.execute(ctx, blocks)
	var inGrid *response
	for _, fault := range faults {
		madeUp, known := tracedCause(inBlocks, fault)
		if !known && suspects.Any() {
			if inGrid == nil {
				inGrid = new(s.machine.execute(ctx, grid))
			}
			madeUp, known = tracedCause(*inGrid, fault)
		}
		if fault.MadeUp = madeUp; !known {
			fault.MadeUp = suspects
		}
		if fault.MadeUp.Any() {
			doubtful = append(doubtful, fault)
		} else {
			solid = append(solid, fault)
		}
	}
	return solid, doubtful
}

// tracedCause finds a fault again in a traced run, and says what it rests on.
func tracedCause(traced response, fault model.Fault) (madeUp model.MadeUp, known bool) {
	if traced.err == nil {
		for _, again := range traced.Faults {
			if again.Access == fault.Access && again.Axis == fault.Axis && again.Kind == fault.Kind {
				return again.MadeUp, !again.MadeUp.Absent
			}
		}
	}
	return model.MadeUp{}, false
}

// allMadeUp lists the made-up arguments of a run that its kernel can read.
func allMadeUp(run *model.Run) model.MadeUp {
	read := make([]bool, len(run.Buffers))
	ir.Walk(run.Kernel.Body, func(stmt ir.Stmt) {
		access := ir.Accessed(stmt)
		if access == nil || access.Space != ir.Global || ir.Assigned(stmt) == nil {
			return
		}
		for i, param := range run.Kernel.Params {
			if param.Array != nil && (access.Array == nil || access.Array == param.Array) {
				read[run.Args[i].Buffer] = true
			}
		}
	})
	var madeUp model.MadeUp
	for i, param := range run.Kernel.Params {
		if arg := &run.Args[i]; arg.MadeUp || param.Array != nil && read[arg.Buffer] && run.Buffers[arg.Buffer].MadeUp {
			madeUp.Params = append(madeUp.Params, i)
		}
	}
	return madeUp
}

func describeMadeUp(run *model.Run, madeUp model.MadeUp) string {
	if len(madeUp.Params) == 0 {
		return "memory that nothing had written"
	}
	return "values that kcheck made up for " + paramNames(run, madeUp.Params)
}

func paramNames(run *model.Run, params []int) string {
	var names []string
	for _, i := range params {
		names = append(names, "`"+run.Kernel.Params[i].Name+"`")
	}
	return list(names)
}

// madeUpExtents sizes the arrays that only data indexes, such as the values of
// a sparse matrix, and returns their parameters. A run on made-up contents
// says nothing about those anyway, and it still checks all the others.
func (s *Session) madeUpExtents(binding *model.Binding) (map[*ir.Symbol]ir.Const, []int) {
	const extent = 64
	values := map[*ir.Symbol]ir.Const{}
	eachSymbol := func(exprs []ir.Expr, visit func(*ir.Symbol)) {
		for _, e := range exprs {
			ir.WalkExpr(e, func(e ir.Expr) {
				if symbol, ok := e.(*ir.Symbol); ok {
					visit(symbol)
				}
			})
		}
	}
	var sized []int
	needed := slices.Concat(binding.Launch.Grid[:], binding.Launch.Block[:]) // these must not be made up
	for i, arg := range binding.Args {
		array, isArray := arg.(*model.Array)
		if isArray && s.originsOf(binding.IR).OnlyDataIndexes(binding.IR.Params[i].Array) {
			eachSymbol(array.Shape.Extents, func(symbol *ir.Symbol) {
				values[symbol], sized = ir.Int(extent).To(symbol.T), append(sized, i)
			})
		} else if isArray {
			needed = append(needed, array.Shape.Extents...)
		}
	}
	eachSymbol(needed, func(symbol *ir.Symbol) { delete(values, symbol) })
	return values, slices.Compact(sized)
}
