package pyparse

import "go/token"

// A Node is an element of the syntax tree. Its range is that of CPython's
// ast, so it leaves out the parentheses that merely group an expression.
type Node interface {
	Pos() token.Pos // the first byte
	End() token.Pos // the byte after the last
}

// A Stmt is a statement.
type Stmt interface {
	Node
	stmtNode()
}

// An Expr is an expression.
type Expr interface {
	Node
	exprNode()
}

// A Pattern is what follows `case`, or a part of it.
type Pattern interface {
	Node
	patternNode()
}

// A Span is the half-open range of source that a node covers.
type Span struct{ From, To token.Pos }

// Pos returns the position of the first byte.
func (s Span) Pos() token.Pos { return s.From }

// End returns the position after the last byte.
func (s Span) End() token.Pos { return s.To }

// A Comment runs from its # to the end of the line.
type Comment struct {
	Span
	Text string // with the #, without the line end
}

// Ellipsis is the [Constant] value of `...`.
type Ellipsis struct{}

// A Context says whether an expression is read, assigned or deleted.
type Context uint8

// The contexts.
const (
	Load Context = iota
	Store
	Del
)

// An Operator is a binary, Boolean, unary or comparison operator.
type Operator uint8

// The operators, under CPython's names.
const (
	Add Operator = iota + 1 // of BinOp and AugAssign
	Sub
	Mult
	MatMult
	Div
	Mod
	Pow
	LShift
	RShift
	BitOr
	BitXor
	BitAnd
	FloorDiv

	And // of BoolOp
	Or

	Invert // of UnaryOp
	Not
	UAdd
	USub

	Eq // of Compare
	NotEq
	Lt
	LtE
	Gt
	GtE
	Is
	IsNot
	In
	NotIn
)

var operatorText = [...]string{
	Add: "+", Sub: "-", Mult: "*", MatMult: "@", Div: "/", Mod: "%", Pow: "**",
	LShift: "<<", RShift: ">>", BitOr: "|", BitXor: "^", BitAnd: "&", FloorDiv: "//",
	And: "and", Or: "or", Invert: "~", Not: "not", UAdd: "+", USub: "-",
	Eq: "==", NotEq: "!=", Lt: "<", LtE: "<=", Gt: ">", GtE: ">=",
	Is: "is", IsNot: "is not", In: "in", NotIn: "not in",
}

// String returns the operator as Python spells it.
func (op Operator) String() string {
	if int(op) >= len(operatorText) {
		return ""
	}
	return operatorText[op]
}

// Parts of statements and expressions.
type (
	// Arguments is the parameter list of a function or lambda.
	Arguments struct {
		Span
		Posonlyargs []*Arg
		Args        []*Arg
		Vararg      *Arg // or nil
		Kwonlyargs  []*Arg
		KwDefaults  []Expr // one for each of Kwonlyargs, nil where it has no default
		Kwarg       *Arg   // or nil
		Defaults    []Expr // for the last of Posonlyargs and Args
	}

	// Arg is one parameter.
	Arg struct {
		Span
		Arg        string
		Annotation Expr // or nil
	}

	// Keyword is `Arg=Value` in a call.
	Keyword struct {
		Span
		Arg   string // empty for `**Value`
		Value Expr
	}

	// Alias is `Name as Asname` in an import.
	Alias struct {
		Span
		Name   string // dotted, or "*"
		Asname string // or empty
	}

	// WithItem is `ContextExpr as OptionalVars`.
	WithItem struct {
		Span
		ContextExpr  Expr
		OptionalVars Expr // or nil
	}

	// Comprehension is one `for Target in Iter if Ifs` clause.
	Comprehension struct {
		Span
		IsAsync bool
		Target  Expr
		Iter    Expr
		Ifs     []Expr
	}

	// ExceptHandler is `except Type as Name: Body`.
	ExceptHandler struct {
		Span
		Type Expr   // or nil
		Name string // or empty
		Body []Stmt
	}

	// MatchCase is `case Pattern if Guard: Body`.
	MatchCase struct {
		Span
		Pattern Pattern
		Guard   Expr // or nil
		Body    []Stmt
	}

	// TypeParam is a type parameter: CPython's TypeVar, TypeVarTuple or ParamSpec.
	TypeParam struct {
		Span
		Stars        int // 0 for T, 1 for *Ts, 2 for **P
		Name         string
		Bound        Expr // or nil
		DefaultValue Expr // or nil
	}
)
