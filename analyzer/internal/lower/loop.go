package lower

import (
	"reflect"
	"slices"

	"kcheck/internal/ir"
	"kcheck/pyparse"
)

// A loop gathers the jumps of one pass over a loop's body.
type loop struct {
	repeat, exit ir.Label // of the loop, and of a block around it and its else
	repeats      []edge
	breaks       []edge
}

func (l *lowerer) loopJump(s pyparse.Stmt) {
	current := l.frame.loop
	if current == nil {
		l.skip(s, "a jump outside a loop")
		return
	}
	if _, ok := s.(*pyparse.Break); ok {
		current.breaks = l.leave(current.breaks)
		l.jump(&ir.Break{Label: current.exit, Span: spanOf(s)})
		return
	}
	current.repeats = l.leave(current.repeats)
	l.jump(&ir.Continue{Label: current.repeat, Span: spanOf(s)})
}

// settle lowers a loop's body again and again, widening the variables at its
// head until every way back fits them. It leaves those variables current, and
// returns a nil loop if it had to give up.
func (l *lowerer) settle(s pyparse.Stmt, lowerBody func(*loop)) (*loop, []ir.Stmt) {
	if l.unreachable {
		return nil, nil
	}
	f, outer := l.frame, l.frame.loop
	defer func() { f.loop = outer }()
	entry := l.leave(nil)
	head := slices.Clone(f.env)
	for _, slot := range f.assignedIn(s) {
		head[slot] = l.stored(slot, head[slot])
	}
	returns, before := len(f.returns), l.record
	for pass := 0; pass < maxLoopPasses && l.steps < 2*maxSteps; pass++ {
		current := &loop{repeat: l.newLabel(), exit: l.newLabel()}
		f.env, f.loop = slices.Clone(head), current
		body := l.collect(func() {
			lowerBody(current)
			current.repeats = l.leave(current.repeats)
		})
		l.unreachable = false
		wider := l.widen(head, current.repeats)
		if slices.EqualFunc(head, wider, sameValue) {
			l.arrive(head, append(entry, current.repeats...))
			return current, body
		}
		head = wider
		f.returns, l.record = f.returns[:returns], before
	}
	f.env = entry[0].env
	l.skip(s, "a loop too complex to type")
	return nil, nil
}

// sameValue relies on variables having distinct IDs.
func sameValue(a, b value) bool { return a == b || reflect.DeepEqual(a, b) }

// conclude emits a settled loop and its else clause. The variables must be as
// they are when the loop runs out, which it does only if ends is set.
func (l *lowerer) conclude(current *loop, stmt ir.Stmt, ends bool, orelse []pyparse.Stmt) {
	var exits []edge
	body := l.collect(func() {
		l.emit(stmt)
		l.unreachable = !ends
		l.block(orelse)
		exits = l.leave(current.breaks)
	})
	l.unreachable = false
	l.emit(&ir.Block{Label: current.exit, Body: body})
	l.join(exits)
}

func (l *lowerer) whileLoop(s *pyparse.While) {
	var ended []value // the variables when the test fails
	current, body := l.settle(s, func(current *loop) {
		ended = nil
		l.branch(not(l.test(s.Test)), spanOf(s.Test), func() {
			if !l.unreachable {
				ended = slices.Clone(l.frame.env)
			}
			l.jump(&ir.Break{Label: current.repeat, Span: spanOf(s.Test)})
		}, nil)
		l.block(s.Body)
	})
	if current == nil {
		return
	}
	if ended != nil {
		l.frame.env = ended
	}
	l.conclude(current, &ir.Loop{Label: current.repeat, Body: body, Span: spanOf(s.Test)}, ended != nil, s.Orelse)
}

func (l *lowerer) forLoop(s *pyparse.For) {
	iterable := l.expr(s.Iter)
	stmt := &ir.For{Var: l.newVar("", ir.I64), Start: zero, Step: one, Span: spanOf(s.Iter)}
	item := func() value { return l.itemAt(iterable, stmt.Var, s.Iter) }
	if r, ok := iterable.(*tuple); ok && r.kind == rangeObject {
		stmt.Start, stmt.Stop, stmt.Step = r.bounds()
		item = func() value { return number(convert(r.counterType(), stmt.Var)) }
	} else {
		iterable = l.detach(iterable, l.frame.assignedIn(s))
		stmt.Stop = l.count(iterable, s.Iter)
	}
	current, body := l.settle(s, func(current *loop) {
		v := item()
		if name, ok := s.Target.(*pyparse.Name); ok && v == number(stmt.Var) {
			stmt.Var.Name = name.ID
			l.frame.env[l.frame.slots[name.ID]] = v
		} else {
			l.assign(s.Target, v, s.Iter)
		}
		l.block(s.Body)
		l.releaseCounter(stmt.Var, current.breaks)
	})
	if current != nil {
		stmt.Label, stmt.Body = current.repeat, body
		l.conclude(current, stmt, true, s.Orelse)
	}
}

// releaseCounter copies a loop's counter on the way out, since nothing may
// read it after the loop.
func (l *lowerer) releaseCounter(counter *ir.Var, breaks []edge) {
	for _, e := range breaks {
		if slot := slices.Index(e.env, value(number(counter))); slot >= 0 {
			own := l.ownVar(slot, "", ir.I64)
			e.moves.Body = append(e.moves.Body, &ir.Assign{Dst: own, Value: counter})
			e.env[slot] = number(own)
		}
	}
}

// repeat emits a loop over range(n) whose body neither jumps nor assigns a
// Python variable.
func (l *lowerer) repeat(n ir.Expr, node pyparse.Node, body func(i ir.Expr)) {
	stmt := &ir.For{Label: l.newLabel(), Var: l.newVar("", ir.I64), Start: zero, Stop: n, Step: one, Span: spanOf(node)}
	wasUnreachable := l.unreachable
	stmt.Body = l.collect(func() { body(stmt.Var) })
	l.unreachable = wasUnreachable
	l.emit(stmt)
}

// bounds returns the start, stop and step of a range.
func (r *tuple) bounds() (start, stop, step ir.Expr) {
	bound := func(i int) ir.Expr {
		if s, ok := r.items[i].(scalar); ok {
			return s.as(ir.I64)
		}
		return conflict.as(ir.I64)
	}
	return bound(0), bound(1), bound(2)
}

// counterType returns the type of a range's items.
func (r *tuple) counterType() ir.Type {
	if stop, ok := r.items[1].(scalar); ok && stop.typ() == ir.U64 {
		return ir.U64
	}
	return ir.I64
}

// count returns how many items iterating over v gives.
func (l *lowerer) count(v value, node pyparse.Node) ir.Expr {
	switch v := v.(type) {
	case scalar:
		l.wantAxes(v.from, 1)
	case *view:
		if v.flat {
			return v.size()
		}
		if len(v.open) > 0 {
			return v.open[0].Extent
		}
	case *tuple:
		switch v.kind {
		case plainTuple:
			return ir.Int(int64(len(v.items)))
		case rangeObject:
			return rangeLength(v.bounds())
		case enumerateObject:
			return l.count(v.items[0], node)
		case zipObject:
			shortest := l.count(v.items[0], node)
			for _, part := range v.items[1:] {
				shortest = ir.NewBinary(ir.Min, shortest, l.count(part, node))
			}
			return shortest
		}
	}
	return misuse(v, node, "a sequence").as(ir.I64)
}

func rangeLength(start, stop, step ir.Expr) ir.Expr {
	steps := func(distance, stride ir.Expr) ir.Expr {
		return ir.NewBinary(ir.Max, ir.NewBinary(ir.FloorDiv, add(distance, sub(stride, one)), stride), zero)
	}
	return choose(ir.NewBinary(ir.Gt, step, zero), steps(sub(stop, start), step), steps(sub(start, stop), neg(step)))
}

// itemAt returns item i of an iterable, where i is below its count.
func (l *lowerer) itemAt(v value, i ir.Expr, node pyparse.Node) value {
	switch v := v.(type) {
	case *view:
		if v.flat {
			return l.read(l.flatElement(v, index{value: number(i), node: node}, node, node))
		}
		if len(v.open) > 0 {
			return l.read(l.row(v, i, node))
		}
	case *tuple:
		switch v.kind {
		case plainTuple:
			return l.selectItem(v, i, node)
		case rangeObject:
			start, _, step := v.bounds()
			return number(convert(v.counterType(), add(start, mul(i, step))))
		case enumerateObject:
			return tupleOf(l.binary(pyparse.Add, v.items[1], number(i), node), l.itemAt(v.items[0], i, node))
		case zipObject:
			items := make([]value, len(v.items))
			for k, part := range v.items {
				items[k] = l.itemAt(part, i, node)
			}
			return tupleOf(items...)
		}
	}
	return misuse(v, node, "a sequence")
}
