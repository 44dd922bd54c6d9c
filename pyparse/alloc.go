package pyparse

// A slab hands out values from chunks, so that one allocation serves many nodes.
type slab[T any] struct {
	free  []T
	chunk int // the size of the last chunk
}

// take returns n zero values, with no spare capacity for an append to overwrite.
func (s *slab[T]) take(n int) []T {
	if len(s.free) < n {
		s.chunk = min(max(2*s.chunk, 8), 128)
		s.free = make([]T, max(n, s.chunk))
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

func (s *slab[T]) new(value T) *T {
	p := &s.take(1)[0]
	*p = value
	return p
}

// A lists builds slices of unknown length on a stack, and stores each at its
// final size. Lists may nest: note the mark, push, and finish from the mark.
type lists[T any] struct {
	stack []T
	store slab[T]
}

func (l *lists[T]) mark() int    { return len(l.stack) }
func (l *lists[T]) push(value T) { l.stack = append(l.stack, value) }

func (l *lists[T]) finish(mark int) []T {
	if mark == len(l.stack) {
		return nil
	}
	list := l.store.take(len(l.stack) - mark)
	copy(list, l.stack[mark:])
	l.stack = l.stack[:mark]
	return list
}

// An arena allocates the common nodes and lists of one file.
type arena struct {
	names      slab[Name]
	constants  slab[Constant]
	attributes slab[Attribute]
	calls      slab[Call]
	subscripts slab[Subscript]
	binOps     slab[BinOp]
	compares   slab[Compare]
	tuples     slab[Tuple]
	keywords   slab[Keyword]
	args       slab[Arg]
	assigns    slab[Assign]
	exprStmts  slab[ExprStmt]
	ifs        slab[If]
	returns    slab[Return]

	exprLists     lists[Expr]
	keyLists      lists[Expr]
	stmtLists     lists[Stmt]
	keywordLists  lists[*Keyword]
	argLists      lists[*Arg]
	operatorLists lists[Operator]
}
