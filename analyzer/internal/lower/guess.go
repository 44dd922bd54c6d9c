package lower

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// A guess is the type assumed for something that no launch or signature
// types. It starts as a float64. A use that needs something else revises it,
// and the kernel is lowered again. Revisions only go one way, so they end.
type guess struct {
	bit guessSet

	dtype *model.DType // of a number; nil until a use asks for one
	hints hint         // which decide if no use does

	rank     int    // above 0 for an array
	nextRank int    // the rank for the next pass
	elem     *guess // of an array
	owner    *guess // for an element, its array; for a record's field, the record
	// knownRank means that only the array's elements are guessed.
	knownRank bool
	// counted means that the kernel asks for the rank, so adapts to any.
	counted bool
	// suspected means that the rank only comes from an attribute, such as size,
	// that an object may have as well.
	suspected bool

	// shaped is the rank of the arrays that take their shape from this value.
	shaped *guess

	members []*guess // of a tuple, a record or an object
	names   []string // parallel to members; nil for a plain tuple
	// isRecord means that members are assigned, so they must be in memory.
	isRecord bool
}

// A hint is a use that both integers and floats allow.
type hint uint8

const (
	limited hint = 1 << iota // by an integer, in a comparison or a %
	divided                  // by an integer, with //
	rounded                  // or tested for NaN
)

// suggestsInteger is false for a number that is limited and then rounded, since
// a NaN would slip past the limit.
func (h hint) suggestsInteger() bool {
	if h&limited != 0 {
		return h&rounded == 0
	}
	return h&divided != 0
}

// maxRank bounds guessed ranks, which `a = a[0]` in a loop would raise for ever.
const maxRank = 8

// A guessSet has one bit for each guess.
type guessSet [2]uint64

// untracked stands for an unknown value, and for guesses that got no bit.
var untracked = guessSet{1}

func (s guessSet) isEmpty() bool { return s == guessSet{} }

func (s guessSet) union(t guessSet) guessSet { return guessSet{s[0] | t[0], s[1] | t[1]} }

// jointBasis returns the guesses that decide the type of an operation on x and y.
func jointBasis(x, y scalar) guessSet {
	if x.isSurelyFloat() || y.isSurelyFloat() {
		return guessSet{}
	}
	return x.basis.union(y.basis)
}

// guesses holds what outlives one pass over a kernel.
type guesses struct {
	all     []*guess
	tracked []*guess // the one at index i has bit i+1
	byInput map[*input]*guess
	bySpan  map[ir.Span]*guess // for the dtypes of declared arrays
	revised bool               // in this pass
}

func (gs *guesses) newGuess(owner *guess) *guess {
	g := &guess{owner: owner}
	gs.all = append(gs.all, g)
	return g
}

// bitOf returns the set that holds only g, in this pass.
func (gs *guesses) bitOf(g *guess) guessSet {
	if n := len(gs.tracked) + 1; g.bit.isEmpty() {
		if n == 64*len(g.bit) {
			return untracked
		}
		gs.tracked = append(gs.tracked, g)
		g.bit[n/64] = 1 << (n % 64)
	}
	return g.bit
}

// nextPass applies the revisions of the last pass, and reports whether there were any.
func (gs *guesses) nextPass() bool {
	for _, g := range gs.all {
		if g.suspected && g.names != nil {
			g.nextRank = 0
		}
		if g.hints.suggestsInteger() {
			gs.wantType(g, model.ScalarDType(ir.I64))
		}
		g.rank, g.bit = g.nextRank, guessSet{}
		for g.shaped != nil && g.names == nil && g.shaped.nextRank > max(len(g.members), 1) {
			g.members = append(g.members, gs.newGuess(nil))
		}
	}
	revised := gs.revised
	gs.revised, gs.tracked = false, nil
	return revised
}

func (gs *guesses) elemOf(g *guess) *guess {
	if g.elem == nil {
		g.elem = gs.newGuess(g)
	}
	return g.elem
}

// in yields the guesses of a set.
func (gs *guesses) in(set guessSet) iter.Seq[*guess] {
	return func(yield func(*guess) bool) {
		for word, rest := range set {
			for ; rest != 0; rest &= rest - 1 {
				if n := 64*word + bits.TrailingZeros64(rest); n > 0 && !yield(gs.tracked[n-1]) {
					return
				}
			}
		}
	}
}

// wantInteger notes that the numbers in a set flow into an integer.
func (gs *guesses) wantInteger(set guessSet) {
	for g := range gs.in(set) {
		gs.wantType(g, model.ScalarDType(ir.I64))
	}
}

func (gs *guesses) noteHint(set guessSet, h hint) {
	for g := range gs.in(set) {
		g.hints |= h
	}
}

// suspectFloat notes that v is rounded to a whole number. In `int(x - n)`
// that tells of an element x, but not of a scalar n.
func (gs *guesses) suspectFloat(v value) {
	s, _ := v.(scalar)
	for g := range gs.in(s.basis) {
		if g.owner != nil || s.basis == g.bit {
			g.hints |= rounded
		}
	}
}

// wantType gives g, which may be nil, the first type that is asked of it.
func (gs *guesses) wantType(g *guess, dtype *model.DType) {
	if g != nil && g.dtype == nil {
		g.dtype, gs.revised = dtype, true
	}
}

// wantAxes notes that g, which may be nil, is used with n more axes than it
// has.
func (gs *guesses) wantAxes(g *guess, n int) {
	if g != nil && g.owner != nil && g.owner.elem == g {
		g = g.owner
	}
	if g == nil || g.knownRank || n <= 0 || g.rank+n > maxRank {
		return
	}
	g.suspected = false
	if g.rank+n > g.nextRank {
		g.nextRank, gs.revised = g.rank+n, true
	}
}

// suspectArray notes that g has an attribute that arrays have.
func (gs *guesses) suspectArray(g *guess) {
	if g.nextRank == 0 {
		gs.wantAxes(g, 1)
		g.suspected = true
	}
}

// path returns the Python that leads to g from the array that holds it, such
// as "[0].atoms[0]".
func (g *guess) path() string {
	switch {
	case g.owner == nil:
		return ""
	case g.owner.elem == g:
		return g.owner.path() + "[0" + strings.Repeat(", 0", max(g.owner.rank-1, 0)) + "]"
	}
	return g.owner.path() + "." + g.owner.names[slices.Index(g.owner.members, g)]
}

// wantLike notes that a variable holds both v and other.
func (gs *guesses) wantLike(v, other *view) {
	if v.rank != nil && len(v.fixed) == 0 && len(other.fixed) == 0 {
		gs.wantAxes(v.rank, len(other.open)-len(v.open))
	}
	if other.elem.guess == nil || other.elem.guess.dtype != nil {
		gs.wantType(v.elem.guess, other.elem.DType)
	}
}

// wantMember notes that g, which may be nil, has a field or attribute.
func (gs *guesses) wantMember(g *guess, name string) {
	if g == nil || len(g.members) > len(g.names) || slices.Contains(g.names, name) {
		return
	}
	var owner *guess
	if g.owner != nil {
		owner = g
	}
	g.members, g.names = append(g.members, gs.newGuess(owner)), append(g.names, name)
	gs.revised = true
}

// wantItems notes that g, which may be nil, is unpacked into n values.
func (gs *guesses) wantItems(g *guess, n int) {
	switch {
	case g == nil || g.members != nil:
	case g.owner != nil:
		gs.wantAxes(g, 1)
	default:
		for range n {
			g.members = append(g.members, gs.newGuess(nil))
		}
		gs.revised = true
	}
}

// rankFrom returns the guess for the rank of an array whose shape is g. Raising
// it makes g a tuple of that many items.
func (gs *guesses) rankFrom(g *guess) *guess {
	if g.shaped == nil {
		g.shaped = gs.newGuess(nil)
		g.shaped.rank, g.shaped.nextRank = max(len(g.members), 1), max(len(g.members), 1)
	}
	return g.shaped
}

// guessedType returns the dtype that g stands for. Each field of a guessed
// record has room for a complex number, and a nested array for one element.
func (gs *guesses) guessedType(g *guess) elemType {
	const fieldSize = 16
	if g.names == nil {
		if g.dtype == nil {
			return elemType{model.ScalarDType(ir.F64), g}
		}
		return elemType{g.dtype, g}
	}
	record := &model.DType{}
	for i, member := range g.members {
		if member.rank > 0 {
			member = gs.elemOf(member)
		}
		dtype := gs.guessedType(member).DType
		record.Fields = append(record.Fields, model.Field{Name: g.names[i], Offset: record.Size, DType: dtype})
		record.Size += max(dtype.Size, fieldSize)
	}
	return elemType{record, g}
}

// scalarOf returns e as a value whose type g, which may be nil, decides.
func (gs *guesses) scalarOf(e ir.Expr, g *guess) scalar {
	if g == nil {
		return number(e)
	}
	return scalar{expr: e, from: g, basis: gs.bitOf(g)}
}

// guessOf returns the guess that a use of v as something else would revise.
func guessOf(v value) *guess {
	switch v := v.(type) {
	case scalar:
		return v.from
	case *tuple:
		return v.from
	}
	return nil
}
