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
// In scripts and notebooks alike, magics, shell lines and `obj?` are skipped,
// leaving a [Pass] where a block would be empty. In `x = !cmd` and `x = %magic`
// the value is a [Name] that spells the command, and so is never bound. The
// Python inside %time and %timeit is parsed in place, and so is the body of a
// cell magic that runs Python, such as %%timeit. A %%writefile cell is a
// [Module]; other cell magics are skipped with their cell.
//
// # Limits
//
// A file past one of these limits is refused with an [*Error]: [MaxFileSize]
// bytes, 16 MiB of code, 3,000,000 tokens, 1,000,000 cells and lines in a
// notebook, CPython's 200 open brackets and 99 nested blocks, and 4,000 levels
// of any other nesting, where each term of a sum, link of a call chain and elif
// is a level. Callers can therefore recurse over any tree.
package pyparse
