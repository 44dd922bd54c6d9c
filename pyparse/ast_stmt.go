package pyparse

import "go/token"

// Statements.
type (
	// FunctionDef is a def or async def statement. Its range starts at the keyword, after the decorators.
	FunctionDef struct {
		Span
		IsAsync       bool
		Name          string
		NamePos       token.Pos
		TypeParams    []*TypeParam
		Args          *Arguments
		Returns       Expr // or nil
		Body          []Stmt
		DecoratorList []Expr
	}

	// ClassDef is a class statement. Its range starts at the keyword, after the decorators.
	ClassDef struct {
		Span
		Name          string
		NamePos       token.Pos
		TypeParams    []*TypeParam
		Bases         []Expr
		Keywords      []*Keyword
		Body          []Stmt
		DecoratorList []Expr
	}

	// Return is `return Value`.
	Return struct {
		Span
		Value Expr // or nil
	}

	// Delete is `del Targets`.
	Delete struct {
		Span
		Targets []Expr
	}

	// Assign is `Targets[0] = Targets[1] = Value`.
	Assign struct {
		Span
		Targets []Expr
		Value   Expr
	}

	// TypeAlias is `type Name[TypeParams] = Value`.
	TypeAlias struct {
		Span
		Name       *Name
		TypeParams []*TypeParam
		Value      Expr
	}

	// AugAssign is `Target Op= Value`.
	AugAssign struct {
		Span
		Target Expr
		Op     Operator
		Value  Expr
	}

	// AnnAssign is `Target: Annotation = Value`.
	AnnAssign struct {
		Span
		Target     Expr
		Annotation Expr
		Value      Expr // or nil
		Simple     bool // Target is a name without parentheses
	}

	// For is a for or async for statement.
	For struct {
		Span
		IsAsync bool
		Target  Expr
		Iter    Expr
		Body    []Stmt
		Orelse  []Stmt
	}

	// While is a while statement.
	While struct {
		Span
		Test   Expr
		Body   []Stmt
		Orelse []Stmt
	}

	// If is an if statement. An elif is an If alone in Orelse.
	If struct {
		Span
		Test   Expr
		Body   []Stmt
		Orelse []Stmt
	}

	// With is a with or async with statement.
	With struct {
		Span
		IsAsync bool
		Items   []*WithItem
		Body    []Stmt
	}

	// Match is a match statement.
	Match struct {
		Span
		Subject Expr
		Cases   []*MatchCase
	}

	// Raise is `raise Exc from Cause`.
	Raise struct {
		Span
		Exc   Expr // or nil
		Cause Expr // or nil
	}

	// Try is a try statement.
	Try struct {
		Span
		IsStar    bool // the handlers are except*
		Body      []Stmt
		Handlers  []*ExceptHandler
		Orelse    []Stmt
		Finalbody []Stmt
	}

	// Assert is `assert Test, Msg`.
	Assert struct {
		Span
		Test Expr
		Msg  Expr // or nil
	}

	// Import is `import Names`.
	Import struct {
		Span
		Names []*Alias
	}

	// ImportFrom is `from Module import Names`.
	ImportFrom struct {
		Span
		Module string // dotted, without the leading dots, and empty in `from . import x`
		Names  []*Alias
		Level  int // the number of leading dots
	}

	// Global is `global Names`.
	Global struct {
		Span
		Names []string
	}

	// Nonlocal is `nonlocal Names`.
	Nonlocal struct {
		Span
		Names []string
	}

	// ExprStmt is an expression used as a statement: CPython's Expr.
	ExprStmt struct {
		Span
		Value Expr
	}

	// Pass is `pass`. It also stands for an IPython line that was skipped.
	Pass struct{ Span }

	// Break is `break`.
	Break struct{ Span }

	// Continue is `continue`.
	Continue struct{ Span }
)

func (*FunctionDef) stmtNode() {}
func (*ClassDef) stmtNode()    {}
func (*Return) stmtNode()      {}
func (*Delete) stmtNode()      {}
func (*Assign) stmtNode()      {}
func (*TypeAlias) stmtNode()   {}
func (*AugAssign) stmtNode()   {}
func (*AnnAssign) stmtNode()   {}
func (*For) stmtNode()         {}
func (*While) stmtNode()       {}
func (*If) stmtNode()          {}
func (*With) stmtNode()        {}
func (*Match) stmtNode()       {}
func (*Raise) stmtNode()       {}
func (*Try) stmtNode()         {}
func (*Assert) stmtNode()      {}
func (*Import) stmtNode()      {}
func (*ImportFrom) stmtNode()  {}
func (*Global) stmtNode()      {}
func (*Nonlocal) stmtNode()    {}
func (*ExprStmt) stmtNode()    {}
func (*Pass) stmtNode()        {}
func (*Break) stmtNode()       {}
func (*Continue) stmtNode()    {}
