package lower

import (
	"fmt"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// A value is what a Python expression stands for: a [scalar], [complexPair],
// [*tuple], [*tupleClass], [*view], [elemType], [*namespace], [*function],
// [closure], [method] or [unknown], or else a model.None, model.String,
// model.External or pyparse.Ellipsis. Values are immutable and comparable.
// Their run-time parts, the leaves, are IR expressions.
type value any

// A scalar is a real number or a bool.
type scalar struct {
	expr ir.Expr
	// from is set for a guessed parameter or element that was only copied, so
	// that its use can still show it to be an array or a record.
	from *guess
	// basis has the guesses that decide its type.
	basis guessSet
	// optional means that it is None on some path.
	optional bool
}

func (s scalar) typ() ir.Type { return s.expr.Type() }

func (s scalar) as(t ir.Type) ir.Expr { return convert(t, s.expr) }

// isSurelyFloat reports whether s is a float whatever the guesses are.
func (s scalar) isSurelyFloat() bool { return s.typ().IsFloat() && s.basis.isEmpty() }

func number(e ir.Expr) scalar { return scalar{expr: e} }

func integer[T int | int64](n T) scalar { return number(ir.Int(int64(n))) }

// A complexPair is a complex number. Both parts have one float type.
type complexPair struct{ re, im ir.Expr }

// A tupleKind tells a tuple from the other objects that are a row of values.
type tupleKind uint8

const (
	plainTuple      tupleKind = iota
	sliceObject               // start, stop, step, each perhaps None
	rangeObject               // start, stop, step
	enumerateObject           // iterable, start
	zipObject                 // the iterables
)

// A tuple is a fixed row of values.
type tuple struct {
	kind   tupleKind
	items  []value
	fields []string // of a named tuple

	// subject is the source of the cuda.grid call or the array whose axes the
	// items follow, and rank is the guess that decides how many those are.
	subject string
	rank    *guess
	// from is set for a guessed parameter.
	from *guess
}

func tupleOf(items ...value) *tuple { return &tuple{items: items} }

// asTuple returns v if it is a plain or named tuple.
func asTuple(v value) (*tuple, bool) {
	t, ok := v.(*tuple)
	return t, ok && t.kind == plainTuple
}

// A tupleClass is the class of a named tuple.
type tupleClass struct{ fields []string }

// An elemType is a dtype. Its guess is nil if the dtype is known.
type elemType struct {
	*model.DType
	guess *guess
}

// A namespace is a module, class or instance of the project.
type namespace struct {
	name  string
	attrs map[string]value
}

// A function is a function of the project, with the values that it captured.
type function struct {
	*model.Function
	captured, defaults map[string]value
}

// A closure is a def or lambda inside a function that is being lowered.
type closure struct {
	node   pyparse.Node
	parent *frame
}

// A method is an attribute that is only good for calling.
type method struct {
	receiver value
	name     string
}

// An unknown is a value that was not modelled. It becomes an ir.Opaque of
// whatever type its use asks for.
type unknown struct {
	reason string // a noun phrase that names the construct
	span   ir.Span
	// unbound marks the value of a variable before its first assignment.
	unbound bool
	// conflict marks a variable whose values have no common type.
	conflict bool
	// mistyped marks the result of using a value as a kind that it is not.
	mistyped bool
}

func unknownAt(node pyparse.Node, format string, args ...any) unknown {
	return unknown{reason: fmt.Sprintf(format, args...), span: spanOf(node)}
}

func (u unknown) as(t ir.Type) ir.Expr {
	return &ir.Opaque{T: t, Reason: u.reason, Span: u.span, Mistyped: u.mistyped}
}

// misuse returns the unknown that results from using v in a role that it
// cannot have. An unknown keeps its own reason.
func misuse(v value, node pyparse.Node, role string) unknown {
	if u, ok := v.(unknown); ok {
		return u
	}
	u := unknownAt(node, "%s used as %s", describe(v), role)
	u.mistyped = isData(v)
	return u
}

// isData reports whether v is of a kind that lowering models in full, which a
// library's name, say, is not.
func isData(v value) bool {
	switch v.(type) {
	case scalar, complexPair, *tuple, *view, model.None, model.String:
		return true
	}
	return false
}

func describe(v value) string {
	switch v := v.(type) {
	case scalar:
		return "a number"
	case complexPair:
		return "a complex number"
	case *tuple:
		return [...]string{"a tuple", "a slice", "a range", "an enumeration", "a zip"}[v.kind]
	case *view:
		if v.isRecord() {
			return "a record"
		}
		return "an array"
	case *namespace:
		return "`" + v.name + "`"
	case model.External:
		return "`" + string(v) + "`"
	case model.None:
		return "None"
	case model.String:
		return "a string"
	case *function, closure, method:
		return "a function"
	}
	return "an object"
}

// constantInt returns v if it is a constant integer.
func constantInt(v value) (int64, bool) {
	s, ok := v.(scalar)
	if !ok {
		return 0, false
	}
	c, ok := s.expr.(ir.Const)
	return c.Int(), ok && c.T.IsInteger()
}

func spanOf(node pyparse.Node) ir.Span { return ir.Span{Pos: node.Pos(), End: node.End()} }
