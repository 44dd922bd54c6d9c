// Package pyparse parses Python 3.8 to 3.14, from scripts and from Jupyter
// notebooks, into a syntax tree.
//
// The tree has the node names, field names and ranges of CPython's ast module,
// with these differences: the async statements and except* are flags on the
// ordinary nodes, the three kinds of type parameter are one node, the
// expression statement is [ExprStmt], and every node has a range. As in
// CPython, checks that need scopes (a return outside a function, a repeated
// parameter) are not the parser's.
//
// Positions are [go/token.Pos] values in the caller's file set. They address
// [File.Source], the decoded text, and not the bytes on disk.
//
// # IPython
//
// A magic, a shell line, `x = !cmd` and `obj?` each become a [Pass]. The
// Python inside %time and %timeit is parsed in place, and so is the body of a
// cell magic that runs Python, such as %%timeit. Other cell magics are skipped.
package pyparse
