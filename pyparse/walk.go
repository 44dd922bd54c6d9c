package pyparse

// Inspect calls visit for node and, if that returns true, inspects each of
// node's children: decorators first, then the other fields in their order.
// Unlike go/ast's Inspect, it never calls visit with nil.
func Inspect(node Node, visit func(Node) bool) {
	if node == nil || !visit(node) {
		return
	}
	switch n := node.(type) {
	case Expr:
		inspectExpr(n, visit)
	case Stmt:
		inspectStmt(n, visit)
	default:
		inspectPart(n, visit)
	}
}

func inspectAll[N Node](nodes []N, visit func(Node) bool) {
	for _, n := range nodes {
		Inspect(n, visit)
	}
}

// inspectOptional keeps a nil pointer from becoming a Node that is not nil.
func inspectOptional[T any, N interface {
	*T
	Node
}](node N, visit func(Node) bool) {
	if node != nil {
		Inspect(node, visit)
	}
}

func inspectStmt(node Stmt, visit func(Node) bool) {
	switch n := node.(type) {
	case *FunctionDef:
		inspectAll(n.DecoratorList, visit)
		inspectAll(n.TypeParams, visit)
		Inspect(n.Args, visit)
		Inspect(n.Returns, visit)
		inspectAll(n.Body, visit)
	case *ClassDef:
		inspectAll(n.DecoratorList, visit)
		inspectAll(n.TypeParams, visit)
		inspectAll(n.Bases, visit)
		inspectAll(n.Keywords, visit)
		inspectAll(n.Body, visit)
	case *Return:
		Inspect(n.Value, visit)
	case *Delete:
		inspectAll(n.Targets, visit)
	case *Assign:
		inspectAll(n.Targets, visit)
		Inspect(n.Value, visit)
	case *TypeAlias:
		Inspect(n.Name, visit)
		inspectAll(n.TypeParams, visit)
		Inspect(n.Value, visit)
	case *AugAssign:
		Inspect(n.Target, visit)
		Inspect(n.Value, visit)
	case *AnnAssign:
		Inspect(n.Target, visit)
		Inspect(n.Annotation, visit)
		Inspect(n.Value, visit)
	case *For:
		Inspect(n.Target, visit)
		Inspect(n.Iter, visit)
		inspectAll(n.Body, visit)
		inspectAll(n.Orelse, visit)
	case *While:
		Inspect(n.Test, visit)
		inspectAll(n.Body, visit)
		inspectAll(n.Orelse, visit)
	case *If:
		Inspect(n.Test, visit)
		inspectAll(n.Body, visit)
		inspectAll(n.Orelse, visit)
	case *With:
		inspectAll(n.Items, visit)
		inspectAll(n.Body, visit)
	case *Match:
		Inspect(n.Subject, visit)
		inspectAll(n.Cases, visit)
	case *Raise:
		Inspect(n.Exc, visit)
		Inspect(n.Cause, visit)
	case *Try:
		inspectAll(n.Body, visit)
		inspectAll(n.Handlers, visit)
		inspectAll(n.Orelse, visit)
		inspectAll(n.Finalbody, visit)
	case *Assert:
		Inspect(n.Test, visit)
		Inspect(n.Msg, visit)
	case *Import:
		inspectAll(n.Names, visit)
	case *ImportFrom:
		inspectAll(n.Names, visit)
	case *ExprStmt:
		Inspect(n.Value, visit)
	}
}

func inspectExpr(node Expr, visit func(Node) bool) {
	switch n := node.(type) {
	case *BoolOp:
		inspectAll(n.Values, visit)
	case *NamedExpr:
		Inspect(n.Target, visit)
		Inspect(n.Value, visit)
	case *BinOp:
		Inspect(n.Left, visit)
		Inspect(n.Right, visit)
	case *UnaryOp:
		Inspect(n.Operand, visit)
	case *Lambda:
		Inspect(n.Args, visit)
		Inspect(n.Body, visit)
	case *IfExp:
		Inspect(n.Test, visit)
		Inspect(n.Body, visit)
		Inspect(n.Orelse, visit)
	case *Dict:
		inspectAll(n.Keys, visit)
		inspectAll(n.Values, visit)
	case *Set:
		inspectAll(n.Elts, visit)
	case *ListComp:
		Inspect(n.Elt, visit)
		inspectAll(n.Generators, visit)
	case *SetComp:
		Inspect(n.Elt, visit)
		inspectAll(n.Generators, visit)
	case *DictComp:
		Inspect(n.Key, visit)
		Inspect(n.Value, visit)
		inspectAll(n.Generators, visit)
	case *GeneratorExp:
		Inspect(n.Elt, visit)
		inspectAll(n.Generators, visit)
	case *Await:
		Inspect(n.Value, visit)
	case *Yield:
		Inspect(n.Value, visit)
	case *YieldFrom:
		Inspect(n.Value, visit)
	case *Compare:
		Inspect(n.Left, visit)
		inspectAll(n.Comparators, visit)
	case *Call:
		Inspect(n.Func, visit)
		inspectAll(n.Args, visit)
		inspectAll(n.Keywords, visit)
	case *FormattedValue:
		Inspect(n.Value, visit)
		inspectOptional(n.FormatSpec, visit)
	case *Interpolation:
		Inspect(n.Value, visit)
		inspectOptional(n.FormatSpec, visit)
	case *JoinedStr:
		inspectAll(n.Values, visit)
	case *TemplateStr:
		inspectAll(n.Values, visit)
	case *Attribute:
		Inspect(n.Value, visit)
	case *Subscript:
		Inspect(n.Value, visit)
		Inspect(n.Slice, visit)
	case *Starred:
		Inspect(n.Value, visit)
	case *List:
		inspectAll(n.Elts, visit)
	case *Tuple:
		inspectAll(n.Elts, visit)
	case *Slice:
		Inspect(n.Lower, visit)
		Inspect(n.Upper, visit)
		Inspect(n.Step, visit)
	}
}

func inspectPart(node Node, visit func(Node) bool) {
	switch n := node.(type) {
	case *File:
		inspectAll(n.Body, visit)
		inspectAll(n.Modules, visit)
	case *Module:
		inspectAll(n.Body, visit)
	case *Arguments:
		inspectAll(n.Posonlyargs, visit)
		inspectAll(n.Args, visit)
		inspectOptional(n.Vararg, visit)
		inspectAll(n.Kwonlyargs, visit)
		inspectAll(n.KwDefaults, visit)
		inspectOptional(n.Kwarg, visit)
		inspectAll(n.Defaults, visit)
	case *Arg:
		Inspect(n.Annotation, visit)
	case *Keyword:
		Inspect(n.Value, visit)
	case *WithItem:
		Inspect(n.ContextExpr, visit)
		Inspect(n.OptionalVars, visit)
	case *Comprehension:
		Inspect(n.Target, visit)
		Inspect(n.Iter, visit)
		inspectAll(n.Ifs, visit)
	case *ExceptHandler:
		Inspect(n.Type, visit)
		inspectAll(n.Body, visit)
	case *MatchCase:
		Inspect(n.Pattern, visit)
		Inspect(n.Guard, visit)
		inspectAll(n.Body, visit)
	case *TypeParam:
		Inspect(n.Bound, visit)
		Inspect(n.DefaultValue, visit)
	case *MatchValue:
		Inspect(n.Value, visit)
	case *MatchSequence:
		inspectAll(n.Patterns, visit)
	case *MatchMapping:
		inspectAll(n.Keys, visit)
		inspectAll(n.Patterns, visit)
	case *MatchClass:
		Inspect(n.Cls, visit)
		inspectAll(n.Patterns, visit)
		inspectAll(n.KwdPatterns, visit)
	case *MatchAs:
		Inspect(n.Pattern, visit)
	case *MatchOr:
		inspectAll(n.Patterns, visit)
	}
}
