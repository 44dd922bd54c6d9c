package pyparse

// MaxFileSize is the size in bytes of the largest file that is read. A
// notebook may be this large because of its outputs; the limit on code is 16 MiB.
const MaxFileSize = 256 << 20

const (
	maxSourceSize = 16 << 20
	maxTokens     = 3_000_000 // in a file; bounds the memory of its tree
	maxCellParts  = 1_000_000 // cells and source lines in a notebook
	maxDepth      = 4000      // of nested expressions, statements and patterns, since callers recurse over them

	// These are CPython's.
	maxBrackets  = 200
	maxIndents   = 100
	maxIntDigits = 4300
)
