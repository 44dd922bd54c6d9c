package lower

import (
	"slices"

	"kcheck/internal/ir"
	"kcheck/pyparse"
)

// A scope is a def or lambda, with a numbered slot for each local variable.
type scope struct {
	file   *pyparse.File
	name   string
	args   *pyparse.Arguments
	params []*pyparse.Arg // those that may be given by position
	body   []pyparse.Stmt

	names []string // by slot
	slots map[string]int
}

// resultSlot holds what a function returns.
const resultSlot = 0

// scopes finds and keeps the definitions that one kernel reaches.
type scopes struct {
	src    Source
	byNode map[ir.Span]*scope
}

// at returns the definition with the given span, or nil.
func (ss *scopes) at(def ir.Span) *scope {
	if s, ok := ss.byNode[def]; ok {
		return s
	}
	var found *scope
	if file := ss.src.File(def.Pos); file != nil {
		var root pyparse.Node = file
		if path := Enclosing(file, def.Pos); len(path) > 0 {
			root = path[len(path)-1]
		}
		pyparse.Inspect(root, func(node pyparse.Node) bool {
			if node.Pos() == def.Pos && found == nil {
				found = newScope(file, node)
			}
			return found == nil && node.Pos() <= def.Pos && def.Pos < node.End()
		})
	}
	ss.byNode[def] = found
	return found
}

// newScope returns nil unless node defines a function.
func newScope(file *pyparse.File, node pyparse.Node) *scope {
	s := &scope{file: file, names: []string{resultSlot: ""}}
	switch node := node.(type) {
	case *pyparse.FunctionDef:
		s.name, s.args, s.body = node.Name, node.Args, node.Body
	case *pyparse.Lambda:
		s.name, s.args = "<lambda>", node.Args
		s.body = []pyparse.Stmt{&pyparse.Return{Span: node.Span, Value: node.Body}}
	default:
		return nil
	}
	if s.args == nil {
		s.args = &pyparse.Arguments{}
	}
	s.slots = map[string]int{}
	s.params = slices.Concat(s.args.Posonlyargs, s.args.Args)
	for _, param := range slices.Concat(s.params, s.args.Kwonlyargs, []*pyparse.Arg{s.args.Vararg, s.args.Kwarg}) {
		if param != nil {
			s.declare(param.Arg)
		}
	}
	for _, stmt := range s.body {
		boundNames(stmt, s.declare)
	}
	return s
}

func (s *scope) declare(name string) {
	if _, ok := s.slots[name]; !ok {
		s.slots[name] = len(s.names)
		s.names = append(s.names, name)
	}
}

// assignedIn returns the slots that node may assign.
func (s *scope) assignedIn(node pyparse.Node) []int {
	var slots []int
	boundNames(node, func(name string) {
		if slot, ok := s.slots[name]; ok && !slices.Contains(slots, slot) {
			slots = append(slots, slot)
		}
	})
	return slots
}

// boundNames calls bind for each name that node binds in its own scope.
func boundNames(node pyparse.Node, bind func(string)) {
	pyparse.Inspect(node, func(node pyparse.Node) bool {
		switch node := node.(type) {
		case *pyparse.Name:
			if node.Ctx != pyparse.Load {
				bind(node.ID)
			}
		case *pyparse.MatchAs:
			if node.Name != "" {
				bind(node.Name)
			}
		case *pyparse.Import, *pyparse.ImportFrom:
			for _, name := range importedBy(node) {
				bind(name.local)
			}
		case *pyparse.FunctionDef:
			bind(node.Name)
			return false
		case *pyparse.Lambda, *pyparse.Comprehension, *pyparse.ClassDef:
			return false
		}
		return true
	})
}

// defaultOf returns the expression that gives a parameter its default, or nil.
func (s *scope) defaultOf(param *pyparse.Arg) pyparse.Expr {
	if i := slices.Index(s.args.Kwonlyargs, param); i >= 0 {
		return s.args.KwDefaults[i]
	}
	if i := slices.Index(s.params, param) - len(s.params) + len(s.args.Defaults); i >= 0 {
		return s.args.Defaults[i]
	}
	return nil
}
