package flat

import (
	"math"
	"slices"

	"kcheck/internal/ir"
)

// flow works out which values can have a shadow, and how far the influence of
// a branch on such a value extends.
//
// That extent is a region: the smallest piece of code around the branch that
// no jump leaves, so that all paths rejoin at its end. It is a whole
// statement, or the tail of the body of a loop, a block or the kernel.
type flow struct {
	// may has, by variable ID, the opaque bits that its shadow can hold, with
	// Skipped standing for all the other bits.
	may     []Shadow
	opaques []*ir.Opaque
	stored  map[*ir.Array]Shadow // opaque bits written so far; nil is any array
	loaded  map[ir.Stmt]Shadow   // opaque bits that a read can meet
	roles   map[ir.Stmt]role
	depths  map[ir.Label]int
	depth   int
	inLoop  bool
	changed bool
}

// A role is a set of facts about a compound statement.
type role uint8

const (
	decides    role = 1 << iota // its own test or bounds can have a shadow
	isRegion                    // it is a region
	leaks                       // a branch in it has influence past its end
	startsTail                  // a region runs from here to the end of the body
)

// A reach says how far out the jumps in some code go; lower is further. At
// nesting depth d, 2d is leaving the loop and 2d+1 is ending its body.
type reach int

const (
	endOfKernel reach = 1
	noJump      reach = math.MaxInt
)

func analyse(kernel *ir.Kernel, trace bool) *flow {
	f := &flow{
		may:    make([]Shadow, len(kernel.Vars)),
		stored: map[*ir.Array]Shadow{}, loaded: map[ir.Stmt]Shadow{},
		roles: map[ir.Stmt]role{}, depths: map[ir.Label]int{},
	}
	for _, param := range kernel.Params {
		if trace && param.Var != nil {
			f.may[param.Var.ID] = Skipped
		}
	}
	f.body(kernel.Body)
	return f
}

// opaqueBit returns the bit for e. The last bit serves all that do not fit.
func (f *flow) opaqueBit(e *ir.Opaque) Shadow {
	i := slices.IndexFunc(f.opaques, func(o *ir.Opaque) bool { return o.Span == e.Span && o.Reason == e.Reason })
	if i < 0 {
		if bit := Shadow(2) << len(f.opaques); bit&opaqueBits != 0 {
			f.opaques = append(f.opaques, e)
		}
		i = len(f.opaques) - 1
	}
	return 2 << i
}

// mayOf returns the bits that the shadows of some expressions can hold.
func (f *flow) mayOf(exprs ...ir.Expr) (may Shadow) {
	for _, e := range exprs {
		ir.WalkExpr(e, func(e ir.Expr) {
			switch e := e.(type) {
			case *ir.Var:
				may |= f.may[e.ID]
			case *ir.Opaque:
				may |= f.opaqueBit(e)
			}
		})
	}
	return may
}

func (f *flow) add(v *ir.Var, may Shadow) {
	if v != nil && may&^f.may[v.ID] != 0 {
		f.may[v.ID] |= may
		f.changed = true
	}
}

func storageOf(access *ir.Access) *ir.Array {
	if access.Space == ir.DynamicShared {
		return nil
	}
	return access.Array
}

func (f *flow) read(s ir.Stmt, dst *ir.Var, access *ir.Access) {
	var opaque Shadow
	for array, bits := range f.stored {
		if array == nil || storageOf(access) == nil || array == access.Array {
			opaque |= bits
		}
	}
	if opaque != 0 {
		f.loaded[s] = opaque
	}
	f.add(dst, Skipped|opaque)
}

func (f *flow) write(access *ir.Access, values ...ir.Expr) {
	if opaque := f.mayOf(values...) & opaqueBits; opaque&^f.stored[storageOf(access)] != 0 {
		f.stored[storageOf(access)] |= opaque
		f.changed = true
	}
}

// stmt reports how far s jumps, and whether a branch in it leaks.
func (f *flow) stmt(s ir.Stmt) (reach, bool) {
	switch s := s.(type) {
	case *ir.Assign:
		f.add(s.Dst, f.mayOf(s.Value))
	case *ir.Load:
		f.read(s, s.Dst, s.Access)
	case *ir.Store:
		f.write(s.Access, s.Value)
	case *ir.Atomic:
		f.write(s.Access, s.Value, s.Expected)
		f.read(s, s.Dst, s.Access)
	case *ir.Barrier:
		f.add(s.Dst, Skipped|f.mayOf(s.Predicate))
	case *ir.Warp:
		f.add(s.Dst, Skipped|f.mayOf(s.Value, s.Lane))
	case *ir.Break:
		return reach(f.depths[s.Label]), false
	case *ir.Continue:
		return reach(f.depths[s.Label] + 1), false
	case *ir.Exit:
		return endOfKernel, false
	case *ir.If:
		then, thenLeak := f.list(s.Then)
		other, otherLeak := f.list(s.Else)
		return f.compound(s, min(then, other), thenLeak || otherLeak, s.Cond)
	case *ir.For:
		far, leak := f.loop(s.Label, s.Body)
		return f.compound(s, far, leak, s.Start, s.Stop, s.Step)
	case *ir.Loop:
		far, leak := f.loop(s.Label, s.Body)
		return f.compound(s, far, leak)
	case *ir.Block:
		f.depth++
		f.depths[s.Label] = 2*f.depth + 1
		far, leak := f.body(s.Body)
		f.depth--
		return f.compound(s, far, leak)
	}
	return noJump, false
}

func (f *flow) compound(s ir.Stmt, far reach, leak bool, tests ...ir.Expr) (reach, bool) {
	var r role
	if f.mayOf(tests...)&Skipped != 0 {
		r, leak = decides, true
	}
	switch {
	case !leak:
		return far, false
	case far >= reach(2*f.depth+2):
		r |= isRegion
		f.influence([]ir.Stmt{s})
	default:
		r |= leaks
	}
	f.roles[s] = r
	return far, r&leaks != 0
}

// loop repeats the outermost loop until nothing more is learnt.
func (f *flow) loop(label ir.Label, body []ir.Stmt) (far reach, leak bool) {
	f.depth++
	f.depths[label] = 2 * f.depth
	if f.inLoop {
		far, leak = f.body(body)
	} else {
		f.inLoop = true
		for f.changed = true; f.changed; {
			f.changed = false
			far, leak = f.body(body)
		}
		f.inLoop = false
	}
	f.depth--
	return far, leak
}

func (f *flow) list(list []ir.Stmt) (reach, bool) {
	far, leak := noJump, false
	for _, s := range list {
		r, l := f.stmt(s)
		far, leak = min(far, r), leak || l
	}
	return far, leak
}

// body is like list, for statements whose end a jump can reach.
func (f *flow) body(list []ir.Stmt) (reach, bool) {
	far := noJump
	for i, s := range list {
		r, leak := f.stmt(s)
		if far = min(far, r); !leak {
			continue
		}
		rest, _ := f.list(list[i+1:])
		if min(r, rest) < reach(2*f.depth+1) {
			return min(far, rest), true
		}
		f.roles[s] |= startsTail
		if f.depth > 0 {
			f.influence(list[i:])
		}
		return min(far, rest), false
	}
	return far, false
}

// influence notes that a branch decides what a region assigns.
func (f *flow) influence(region []ir.Stmt) {
	for _, v := range assignedIn(region) {
		f.add(v, Skipped)
	}
}

// assignedIn returns the variables that code sets, by ID.
func assignedIn(code []ir.Stmt) []*ir.Var {
	var vars []*ir.Var
	ir.Walk(code, func(s ir.Stmt) {
		if v := ir.Assigned(s); v != nil {
			vars = append(vars, v)
		}
	})
	slices.SortFunc(vars, func(a, b *ir.Var) int { return a.ID - b.ID })
	return slices.Compact(vars)
}

// writtenIn returns those of the arrays that code may write.
func writtenIn(code []ir.Stmt, arrays []*ir.Array) []*ir.Array {
	var written []*ir.Array
	ir.Walk(code, func(s ir.Stmt) {
		access := ir.Accessed(s)
		if _, reads := s.(*ir.Load); reads || access == nil {
			return
		}
		for _, array := range arrays {
			if MayReach(access, array) && !slices.Contains(written, array) {
				written = append(written, array)
			}
		}
	})
	return written
}

// MayReach reports whether an access can be to the given root array.
func MayReach(access *ir.Access, array *ir.Array) bool {
	return access.Array == array || access.Array == nil && access.Space == array.Space
}
