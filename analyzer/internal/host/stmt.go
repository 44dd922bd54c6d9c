package host

import (
	"slices"

	"kcheck/internal/ir"
	"kcheck/pyparse"
)

// block runs statements until the path ends. It returns nil, to suit branch.
func (m *machine) block(body []pyparse.Stmt) value {
	for _, s := range body {
		if m.dead {
			break
		}
		m.exec(s)
	}
	return nil
}

func (m *machine) exec(stmt pyparse.Stmt) {
	m.spend(1)
	m.at = nil
	switch s := stmt.(type) {
	case *pyparse.ExprStmt:
		m.eval(s.Value)
	case *pyparse.Assign:
		v := m.eval(s.Value)
		for _, target := range s.Targets {
			m.assign(target, v)
		}
	case *pyparse.AnnAssign:
		m.annotatedAssign(s)
	case *pyparse.AugAssign:
		m.augmentedAssign(s)
	case *pyparse.Delete:
		for _, target := range s.Targets {
			m.delete(target)
		}
	case *pyparse.If:
		m.branch(m.test(s.Test), func() value { return m.block(s.Body) }, func() value { return m.block(s.Orelse) })
	case *pyparse.Match:
		m.match(m.eval(s.Subject), s.Cases)
	case *pyparse.For:
		m.boundedLoop(s, func() { m.forLoop(s) })
	case *pyparse.While:
		m.boundedLoop(s, func() { m.whileLoop(s) })
	case *pyparse.With:
		m.with(s.Items, s.Body)
	case *pyparse.Try:
		m.try(s)
	case *pyparse.FunctionDef:
		m.define(s)
	case *pyparse.ClassDef:
		m.defineClass(s)
	case *pyparse.Import:
		m.importModules(s)
	case *pyparse.ImportFrom:
		m.importFrom(s)
	case *pyparse.Global:
		m.declareOuter(s.Names, nil)
	case *pyparse.Nonlocal:
		m.declareOuter(s.Names, m.frame.scope.parent)
	default:
		m.jump(stmt)
	}
}

func (m *machine) jump(stmt pyparse.Stmt) {
	switch s := stmt.(type) {
	case *pyparse.Return:
		if result := m.evalOptional(s.Value); m.frame.exit != nil {
			m.arrive(m.frame.exit, result)
		}
	case *pyparse.Break:
		if m.frame.loop != nil {
			m.arrive(m.frame.loop.exit, nil)
		}
	case *pyparse.Continue:
		if m.frame.loop != nil {
			m.arrive(m.frame.loop.next, nil)
		}
	case *pyparse.Raise:
		m.raise()
	case *pyparse.Assert:
		m.require(m.test(s.Test))
	}
}

// test evaluates a condition.
func (m *machine) test(e pyparse.Expr) ir.Expr {
	v := m.eval(e)
	if m.at = e; m.frame.survey {
		return m.hiddenSymbol(ir.Bool)
	}
	return m.truth(v)
}

// require raises unless cond holds.
func (m *machine) require(cond ir.Expr) {
	if m.catch == nil {
		m.assume(cond)
		return
	}
	m.branch(cond, func() value { return nil }, func() value { m.raise(); return nil })
}

func (m *machine) raise() {
	switch {
	case m.frame.survey:
	case m.catch != nil:
		m.arrive(m.catch, nil)
	default:
		m.dead = true
	}
}

// failure is the result of an operation that should raise. Outside a try, the
// model is likelier to be wrong than the program, so the path goes on.
func (m *machine) failure() value {
	if m.catch != nil {
		m.raise()
	}
	return m.hidden()
}

// catching runs body, and then handle on the paths that raised in it.
func (m *machine) catching(body, handle func()) {
	outer, done := m.catch, m.open()
	raised := m.open()
	m.catch = raised
	body()
	m.catch = outer
	if len(raised.arrivals) == 0 {
		return
	}
	m.arrive(done, nil)
	m.join(raised, nil)
	handle()
	m.join(done, nil)
}

// try follows a handler only from a raise that is in sight: a library call or
// an import is taken to succeed.
func (m *machine) try(s *pyparse.Try) {
	if len(s.Handlers) == 0 {
		m.block(s.Body)
		m.block(s.Finalbody)
		return
	}
	expects := 0
	if slices.ContainsFunc(s.Handlers, m.toleratesMisuse) {
		expects = 1
	}
	body := func() {
		m.expecting += expects
		m.block(s.Body)
		m.expecting -= expects
		m.block(s.Orelse)
	}
	guarded := func() { m.catching(body, func() { m.handle(s.Handlers) }) }
	if m.frame.survey {
		m.branch(m.hiddenSymbol(ir.Bool), func() value { guarded(); return nil }, func() value { m.handle(s.Handlers); return nil })
	} else {
		guarded()
	}
	m.block(s.Finalbody)
}

// toleratesMisuse reports whether a handler would catch a rejected CUDA call.
func (m *machine) toleratesMisuse(h *pyparse.ExceptHandler) bool {
	if h.Type == nil {
		return true
	}
	switch m.text(h.Type) {
	case "ImportError", "ModuleNotFoundError", "KeyboardInterrupt", "FileNotFoundError", "OSError", "IOError", "StopIteration", "KeyError":
		return false
	}
	return true
}

func (m *machine) handle(handlers []*pyparse.ExceptHandler) {
	first := func() value {
		if name := handlers[0].Name; name != "" {
			m.bind(name, m.hidden())
		}
		return m.block(handlers[0].Body)
	}
	if len(handlers) == 1 {
		first()
		return
	}
	m.branch(m.hiddenSymbol(ir.Bool), first, func() value { m.handle(handlers[1:]); return nil })
}

// An expectation is the context manager of pytest.raises and its like.
type expectation struct{}

func (m *machine) with(items []*pyparse.WithItem, body []pyparse.Stmt) {
	if len(items) == 0 {
		m.block(body)
		return
	}
	manager := m.single(m.eval(items[0].ContextExpr))
	inside := func(entered value) {
		if target := items[0].OptionalVars; target != nil {
			m.assign(target, entered)
		}
		m.with(items[1:], body)
	}
	switch manager := manager.(type) {
	case *gpu:
		depth := len(m.outer)
		m.outer = append(m.outer, m.device.v)
		m.set(m.device, manager)
		inside(manager)
		m.set(m.device, m.outer[depth])
		m.outer = m.outer[:depth]
	case expectation:
		outer := m.frame.mustRaise
		m.expecting, m.frame.mustRaise = m.expecting+1, true
		m.catching(func() { inside(m.hidden()) }, func() {})
		m.expecting, m.frame.mustRaise = m.expecting-1, outer
	case *object:
		inside(m.callMethod(manager, "__enter__"))
		m.callMethod(manager, "__exit__", none{}, none{}, none{})
	default:
		inside(m.hidden())
	}
}

func (m *machine) match(subject value, cases []*pyparse.MatchCase) value {
	if len(cases) == 0 {
		return nil
	}
	cond := m.matches(subject, cases[0].Pattern)
	if guard := cases[0].Guard; guard != nil {
		cond = m.and(cond, m.test(guard))
	}
	if m.frame.survey {
		cond = m.hiddenSymbol(ir.Bool)
	}
	return m.branch(cond, func() value { return m.block(cases[0].Body) }, func() value { return m.match(subject, cases[1:]) })
}

// matches binds a pattern's names, and returns the condition that it fits.
func (m *machine) matches(subject value, pattern pyparse.Pattern) ir.Expr {
	switch p := pattern.(type) {
	case *pyparse.MatchValue:
		return m.equal(subject, m.eval(p.Value))
	case *pyparse.MatchSingleton:
		return m.equal(subject, m.literal(p.Value))
	case *pyparse.MatchOr:
		cond := never
		for _, alternative := range p.Patterns {
			cond = m.or(cond, m.matches(subject, alternative))
		}
		return cond
	case *pyparse.MatchAs:
		if p.Name != "" {
			m.bind(p.Name, subject)
		}
		if p.Pattern == nil {
			return always
		}
		return m.matches(subject, p.Pattern)
	}
	m.forget(subject)
	m.forgetBindings(pattern)
	return m.hiddenSymbol(ir.Bool)
}

// declareOuter makes names refer to an enclosing function's, or the module's.
func (m *machine) declareOuter(names []string, enclosing *scope) {
	for _, name := range names {
		home := enclosing
		for home != nil && home.cells[name] == nil {
			home = home.parent
		}
		if home == nil {
			home = m.frame.module.globals
		}
		if home != m.frame.scope {
			m.frame.scope.share(name, home.cell(name))
		}
	}
}
