package kerneltest

import (
	"math/rand/v2"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// Generate makes a small launch of a random kernel, with branches, loops,
// jumps, and indices that often wrap or leave their axes. It always ends. Its
// threads never communicate and its floats are exact, so every executor must
// agree on its faults and its buffers.
func Generate(seed uint64) *model.Run {
	r := rand.New(rand.NewPCG(seed, 1))
	grid, block := model.Dim3{1 + r.Int64N(3), 1 + r.Int64N(2), 1}, model.Dim3{1 + r.Int64N(24), 1 + r.Int64N(3), 1}
	g := &generator{Builder: New(grid, block), Rand: r, budget: 10 + r.IntN(30)}
	threads, width := grid.Count()*block.Count(), grid[0]*block[0]

	g.vector = g.Array("vector", ir.I32, &model.Contents{Start: -3, Step: 1}, 1+r.Int64N(12))
	g.matrix = g.Array("matrix", ir.F32, &model.Contents{Start: 2, Step: -0.5}, 1+r.Int64N(6), 1+r.Int64N(9))
	g.rows = g.Array("rows", ir.I64, &model.Contents{Step: 1}, threads, 6)
	g.sums = g.Array("sums", ir.I64, &model.Contents{}, 5)
	results := g.Array("results", ir.I64, &model.Contents{}, threads)
	g.scratch = g.Declare("scratch", ir.Local, ir.I16, 4)
	g.Range(ir.Int(4), func(i *ir.Var, _ ir.Label) { g.Store(g.At(g.scratch, i), i) })

	g.thread = g.Let(Op(Op(Grid(1), ir.Mul, ir.Int(width)), ir.Add, Grid(0)))
	g.vars = []*ir.Var{g.Scalar("n", model.Argument{Scalar: ir.Int(r.Int64N(10))}), g.Let(Grid(0)), g.Let(Grid(1)), g.Var(ir.I64)}
	g.statements(g.budget)
	var digest ir.Expr = ir.Int(0)
	for _, v := range g.vars {
		digest = Op(Op(digest, ir.Mul, ir.Int(31)), ir.Add, v)
	}
	g.Store(g.At(results, g.thread), digest)
	return g.Run()
}

type generator struct {
	*Builder
	*rand.Rand
	budget int // statements

	vector, matrix *ir.Array // only read
	rows           *ir.Array // a row for each thread
	sums           *ir.Array // only added to
	scratch        *ir.Array

	thread   *ir.Var
	vars     []*ir.Var // I64, and free to assign
	counters []*ir.Var // of the enclosing loops
	jumps    []ir.Stmt // that could be made here
	depth    int
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) small() ir.Expr { return ir.Int(g.Int64N(9) - 2) }

func (g *generator) leaf() ir.Expr {
	switch n := g.IntN(6); {
	case n < 2 && len(g.counters) > 0:
		return pick(g, g.counters...)
	case n < 4:
		return pick(g, g.vars...)
	}
	return g.small()
}

func (g *generator) expr(depth int) ir.Expr {
	if depth == 0 {
		return g.leaf()
	}
	x, y := g.expr(depth-1), g.expr(g.IntN(depth))
	switch g.IntN(8) {
	case 0:
		return &ir.Select{Cond: g.cond(), Then: x, Else: y}
	case 1:
		return &ir.Unary{Op: pick(g, ir.Neg, ir.Not, ir.Abs), X: x}
	case 2, 3:
		t := pick(g, ir.I8, ir.I16, ir.I32, ir.I64, ir.U8, ir.U32, ir.U64)
		op := pick(g, ir.Add, ir.Sub, ir.Mul, ir.FloorDiv, ir.Mod, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr)
		return ir.NewConvert(ir.I64, Op(ir.NewConvert(t, x), op, y))
	case 4:
		exact := ir.NewConvert(pick(g, ir.F32, ir.F64), ir.NewConvert(ir.I8, x))
		return ir.NewConvert(ir.I64, Op(exact, pick(g, ir.Add, ir.Sub, ir.Mul, ir.Min), ir.FloatOf(ir.F64, 1.5)))
	}
	return Op(x, pick(g, ir.Add, ir.Sub), y)
}

func (g *generator) cond() ir.Expr {
	cond := Op(g.leaf(), pick(g, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge), g.leaf())
	switch g.IntN(6) {
	case 0:
		return &ir.Unary{Op: ir.Not, X: cond}
	case 1:
		return Op(cond, pick(g, ir.And, ir.Or), g.cond())
	}
	return cond
}

func (g *generator) index() ir.Expr { return g.expr(g.IntN(2)) }

func (g *generator) element(arrays ...*ir.Array) *ir.Access {
	var access *ir.Access
	switch array := pick(g, arrays...); array {
	case g.matrix:
		access = g.At(array, g.index(), g.index())
	case g.rows:
		access = g.At(array, g.thread, g.index())
	default:
		access = g.At(array, g.index())
	}
	switch last := &access.Axes[len(access.Axes)-1]; g.IntN(6) {
	case 0:
		last.Wraps = false
	case 1: // reversed
		last.Origin, last.Step = Op(last.Extent, ir.Sub, ir.Int(1)), ir.Int(-1)
	}
	return access
}

func (g *generator) statements(n int) {
	for ; n > 0 && g.budget > 0; n-- {
		g.budget--
		switch kind := g.IntN(14); {
		case kind < 2:
			g.Set(pick(g, g.vars...), g.expr(g.IntN(3)))
		case kind < 5:
			g.Set(pick(g, g.vars...), g.Load(g.element(g.vector, g.matrix, g.rows, g.scratch)))
		case kind < 7:
			g.Store(g.element(g.rows, g.scratch), g.expr(1))
		case kind < 8:
			g.Add(&ir.Atomic{Op: ir.AtomicAdd, Access: g.element(g.sums), Value: g.expr(1)})
		case kind < 9 && len(g.jumps) > 0:
			g.If(g.cond(), func() { g.Add(pick(g, g.jumps...)) })
		case kind < 9:
			g.If(Op(g.leaf(), ir.Eq, g.leaf()), func() { g.Add(&ir.Exit{}) })
		case g.depth < 3:
			g.depth++
			g.compound()
			g.depth--
		}
	}
}

func (g *generator) compound() {
	inside := func(jumps ...ir.Stmt) {
		outer := g.jumps
		g.jumps = append(g.jumps, jumps...)
		g.statements(1 + g.IntN(5))
		g.jumps = outer
	}
	loopBody := func(counter *ir.Var, label ir.Label) {
		g.counters = append(g.counters, counter)
		inside(&ir.Break{Label: label}, &ir.Continue{Label: label})
		g.counters = g.counters[:len(g.counters)-1]
	}
	bound := func() ir.Expr { return pick(g, g.small(), Op(g.leaf(), ir.Mod, ir.Int(7))) }
	switch g.IntN(7) {
	case 0, 1:
		g.IfElse(g.cond(), func() { inside() }, func() { g.statements(g.IntN(3)) })
	case 2, 3:
		g.Range(bound(), loopBody)
	case 4:
		g.For(bound(), bound(), pick[ir.Expr](g, ir.Int(1), ir.Int(2), ir.Int(-1), Op(bound(), ir.Sub, ir.Int(3))), loopBody)
	case 5:
		g.Block(func(label ir.Label) { inside(&ir.Break{Label: label}) })
	default:
		trips := g.Let(ir.Int(0))
		g.Loop(func(label ir.Label) {
			g.Set(trips, Op(trips, ir.Add, ir.Int(1)))
			g.If(Op(trips, ir.Gt, g.small()), func() { g.Add(&ir.Break{Label: label}) })
			loopBody(trips, label)
		})
	}
}
