package pyparse

// Expressions.
type (
	// BoolOp is two or more Values joined by And or by Or.
	BoolOp struct {
		Span
		Op     Operator
		Values []Expr
	}

	// NamedExpr is `Target := Value`.
	NamedExpr struct {
		Span
		Target *Name
		Value  Expr
	}

	// BinOp is `Left Op Right`.
	BinOp struct {
		Span
		Left  Expr
		Op    Operator
		Right Expr
	}

	// UnaryOp is `Op Operand`.
	UnaryOp struct {
		Span
		Op      Operator
		Operand Expr
	}

	// Lambda is `lambda Args: Body`.
	Lambda struct {
		Span
		Args *Arguments
		Body Expr
	}

	// IfExp is `Body if Test else Orelse`.
	IfExp struct {
		Span
		Test   Expr
		Body   Expr
		Orelse Expr
	}

	// Dict is a dict display. A nil key stands for `**value`.
	Dict struct {
		Span
		Keys   []Expr
		Values []Expr
	}

	// Set is a set display.
	Set struct {
		Span
		Elts []Expr
	}

	// ListComp is `[Elt for ...]`.
	ListComp struct {
		Span
		Elt        Expr
		Generators []*Comprehension
	}

	// SetComp is `{Elt for ...}`.
	SetComp struct {
		Span
		Elt        Expr
		Generators []*Comprehension
	}

	// DictComp is `{Key: Value for ...}`.
	DictComp struct {
		Span
		Key        Expr
		Value      Expr
		Generators []*Comprehension
	}

	// GeneratorExp is `(Elt for ...)`.
	GeneratorExp struct {
		Span
		Elt        Expr
		Generators []*Comprehension
	}

	// Await is `await Value`.
	Await struct {
		Span
		Value Expr
	}

	// Yield is `yield Value`.
	Yield struct {
		Span
		Value Expr // or nil
	}

	// YieldFrom is `yield from Value`.
	YieldFrom struct {
		Span
		Value Expr
	}

	// Compare is `Left Ops[0] Comparators[0] Ops[1] Comparators[1] ...`.
	Compare struct {
		Span
		Left        Expr
		Ops         []Operator
		Comparators []Expr
	}

	// Call is `Func(Args, Keywords)`.
	Call struct {
		Span
		Func     Expr
		Args     []Expr
		Keywords []*Keyword
	}

	// FormattedValue is a replacement field of an f-string.
	FormattedValue struct {
		Span
		Value      Expr
		Conversion int        // 's', 'r', 'a', or -1 for none
		FormatSpec *JoinedStr // or nil
	}

	// Interpolation is a replacement field of a t-string.
	Interpolation struct {
		Span
		Value      Expr
		Str        string     // the source text of Value
		Conversion int        // 's', 'r', 'a', or -1 for none
		FormatSpec *JoinedStr // or nil
	}

	// JoinedStr is an f-string: Constant and FormattedValue parts.
	JoinedStr struct {
		Span
		Values []Expr
	}

	// TemplateStr is a t-string: Constant and Interpolation parts.
	TemplateStr struct {
		Span
		Values []Expr
	}

	// Constant is a literal. Value is nil for None, or a bool, int64, *big.Int (only
	// past int64), float64, complex128, string, []byte or [Ellipsis].
	Constant struct {
		Span
		Value any
	}

	// Attribute is `Value.Attr`.
	Attribute struct {
		Span
		Value Expr
		Attr  string
		Ctx   Context
	}

	// Subscript is `Value[Slice]`. Several indices form a Tuple.
	Subscript struct {
		Span
		Value Expr
		Slice Expr
		Ctx   Context
	}

	// Starred is `*Value`.
	Starred struct {
		Span
		Value Expr
		Ctx   Context
	}

	// Name is an identifier, in Unicode normal form NFKC.
	Name struct {
		Span
		ID  string
		Ctx Context
	}

	// List is a list display.
	List struct {
		Span
		Elts []Expr
		Ctx  Context
	}

	// Tuple is a tuple. Its range includes its parentheses, if it has any.
	Tuple struct {
		Span
		Elts []Expr
		Ctx  Context
	}

	// Slice is `Lower:Upper:Step` in a subscript. Any part may be nil.
	Slice struct {
		Span
		Lower Expr
		Upper Expr
		Step  Expr
	}
)

func (*BoolOp) exprNode()         {}
func (*NamedExpr) exprNode()      {}
func (*BinOp) exprNode()          {}
func (*UnaryOp) exprNode()        {}
func (*Lambda) exprNode()         {}
func (*IfExp) exprNode()          {}
func (*Dict) exprNode()           {}
func (*Set) exprNode()            {}
func (*ListComp) exprNode()       {}
func (*SetComp) exprNode()        {}
func (*DictComp) exprNode()       {}
func (*GeneratorExp) exprNode()   {}
func (*Await) exprNode()          {}
func (*Yield) exprNode()          {}
func (*YieldFrom) exprNode()      {}
func (*Compare) exprNode()        {}
func (*Call) exprNode()           {}
func (*FormattedValue) exprNode() {}
func (*Interpolation) exprNode()  {}
func (*JoinedStr) exprNode()      {}
func (*TemplateStr) exprNode()    {}
func (*Constant) exprNode()       {}
func (*Attribute) exprNode()      {}
func (*Subscript) exprNode()      {}
func (*Starred) exprNode()        {}
func (*Name) exprNode()           {}
func (*List) exprNode()           {}
func (*Tuple) exprNode()          {}
func (*Slice) exprNode()          {}
