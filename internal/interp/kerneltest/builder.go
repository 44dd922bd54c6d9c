// Package kerneltest makes kernels and launches for the tests of executors:
// by hand with a [Builder], and at random with [Generate].
package kerneltest

import (
	"go/token"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// A Builder assembles a kernel and its launch, statement by statement.
type Builder struct {
	run    *model.Run
	elems  map[*ir.Array]ir.Type
	body   []ir.Stmt // the innermost, so far
	labels ir.Label
	pos    token.Pos
}

// New starts a kernel that is launched with the given sizes.
func New(grid, block model.Dim3) *Builder {
	return &Builder{
		run:   &model.Run{Kernel: &ir.Kernel{Name: "kernel"}, Grid: grid, Block: block},
		elems: map[*ir.Array]ir.Type{},
	}
}

// Linear starts a kernel with a one-dimensional launch.
func Linear(blocks, threads int64) *Builder {
	return New(model.Dim3{blocks, 1, 1}, model.Dim3{threads, 1, 1})
}

// Run returns the launch of the kernel as built so far.
func (b *Builder) Run() *model.Run {
	b.run.Kernel.Body = b.body
	return b.run
}

// Span returns a span that no other has.
func (b *Builder) Span() ir.Span {
	b.pos += 2
	return ir.Span{Pos: b.pos, End: b.pos + 1}
}

// Var declares a variable.
func (b *Builder) Var(t ir.Type) *ir.Var {
	kernel := b.run.Kernel
	v := &ir.Var{ID: len(kernel.Vars), T: t}
	kernel.Vars = append(kernel.Vars, v)
	return v
}

// Scalar adds a scalar parameter.
func (b *Builder) Scalar(name string, arg model.Argument) *ir.Var {
	v := b.Var(arg.Scalar.T)
	v.Name = name
	b.run.Kernel.Params = append(b.run.Kernel.Params, &ir.Param{Name: name, Var: v})
	b.run.Args = append(b.run.Args, arg)
	return v
}

// Array adds a C-ordered array parameter with a buffer of its own, whose
// contents are made up if nil.
func (b *Builder) Array(name string, t ir.Type, contents *model.Contents, shape ...int64) *ir.Array {
	array := b.newArray(name, ir.Global, t, len(shape))
	buffer := &model.Buffer{Size: t.Size(), Elem: t, MadeUp: contents == nil}
	for _, extent := range shape {
		buffer.Size *= extent
	}
	if contents != nil {
		buffer.Contents = *contents
	}
	b.run.Kernel.Params = append(b.run.Kernel.Params, &ir.Param{Name: name, Array: array})
	b.run.Args = append(b.run.Args, model.Argument{
		Buffer: len(b.run.Buffers), DType: model.ScalarDType(t), Shape: shape, Strides: model.CStrides(shape, t.Size()),
	})
	b.run.Buffers = append(b.run.Buffers, buffer)
	return array
}

// Declare adds an array of the kernel's own. A dynamic shared one has no shape.
func (b *Builder) Declare(name string, space ir.Space, t ir.Type, shape ...int64) *ir.Array {
	array := b.newArray(name, space, t, max(len(shape), 1))
	for _, extent := range shape {
		array.Shape = append(array.Shape, ir.Int(extent))
	}
	return array
}

func (b *Builder) newArray(name string, space ir.Space, t ir.Type, rank int) *ir.Array {
	kernel := b.run.Kernel
	array := &ir.Array{ID: len(kernel.Arrays), Name: name, Space: space, Rank: rank, ItemSize: t.Size(), Contiguous: true}
	kernel.Arrays, b.elems[array] = append(kernel.Arrays, array), t
	return array
}

// At names an element by signed indices.
func (b *Builder) At(array *ir.Array, indices ...ir.Expr) *ir.Access {
	access := &ir.Access{
		Site: ir.Site{Span: b.Span()}, Name: array.Name, Array: array, Space: array.Space,
		Base: ir.Base{Array: array}, Elem: b.elems[array],
	}
	for i, index := range indices {
		access.Axes = append(access.Axes, ir.Axis{
			Index: ir.NewConvert(ir.I64, index), Extent: ir.Extent{Array: array, Axis: i}, Wraps: true,
			Stride: ir.Stride{Array: array, Axis: i}, Root: i, View: array.Name, Number: i,
		})
	}
	return access
}

// Add appends a statement.
func (b *Builder) Add(s ir.Stmt) { b.body = append(b.body, s) }

// Set assigns a value to v, converting it.
func (b *Builder) Set(v *ir.Var, value ir.Expr) {
	b.Add(&ir.Assign{Dst: v, Value: ir.NewConvert(v.T, value)})
}

// Let assigns a value to a new variable.
func (b *Builder) Let(value ir.Expr) *ir.Var {
	v := b.Var(value.Type())
	b.Set(v, value)
	return v
}

// Load reads an element into a new variable.
func (b *Builder) Load(access *ir.Access) *ir.Var {
	v := b.Var(access.Elem)
	b.Add(&ir.Load{Dst: v, Access: access})
	return v
}

// Store writes a value, converting it.
func (b *Builder) Store(access *ir.Access, value ir.Expr) {
	b.Add(&ir.Store{Access: access, Value: ir.NewConvert(access.Elem, value)})
}

// Atomic updates an element, and returns its old value. A compare-and-swap
// expects zero.
func (b *Builder) Atomic(op ir.AtomicOp, access *ir.Access, value ir.Expr) *ir.Var {
	s := &ir.Atomic{Dst: b.Var(access.Elem), Op: op, Access: access, Value: ir.NewConvert(access.Elem, value)}
	if op == ir.AtomicCAS {
		s.Expected = ir.Const{T: access.Elem}
	}
	b.Add(s)
	return s.Dst
}

// Sync adds a barrier for all the threads of a scope.
func (b *Builder) Sync(scope ir.Scope) *ir.Barrier {
	s := &ir.Barrier{Site: ir.Site{Span: b.Span()}, Scope: scope}
	if scope == ir.WarpScope {
		s.Mask = ir.IntOf(ir.U32, -1)
	}
	b.Add(s)
	return s
}

func (b *Builder) nested(build func()) []ir.Stmt {
	outer := b.body
	b.body = nil
	build()
	inner := b.body
	b.body = outer
	return inner
}

// If adds a branch.
func (b *Builder) If(cond ir.Expr, then func()) { b.IfElse(cond, then, func() {}) }

// IfElse adds a branch with two arms.
func (b *Builder) IfElse(cond ir.Expr, then, other func()) {
	b.Add(&ir.If{Cond: cond, Then: b.nested(then), Else: b.nested(other), Span: b.Span()})
}

// For adds a loop over a range.
func (b *Builder) For(start, stop, step ir.Expr, body func(i *ir.Var, label ir.Label)) {
	b.labels++
	s := &ir.For{Label: b.labels, Var: b.Var(ir.I64), Start: start, Stop: stop, Step: step, Span: b.Span()}
	s.Body = b.nested(func() { body(s.Var, s.Label) })
	b.Add(s)
}

// Range adds a loop from zero.
func (b *Builder) Range(stop ir.Expr, body func(i *ir.Var, label ir.Label)) {
	b.For(ir.Int(0), stop, ir.Int(1), body)
}

// Loop adds a loop that only a jump ends.
func (b *Builder) Loop(body func(ir.Label)) {
	b.labels++
	s := &ir.Loop{Label: b.labels, Span: b.Span()}
	s.Body = b.nested(func() { body(s.Label) })
	b.Add(s)
}

// Block adds a labelled block.
func (b *Builder) Block(body func(ir.Label)) {
	b.labels++
	s := &ir.Block{Label: b.labels}
	s.Body = b.nested(func() { body(s.Label) })
	b.Add(s)
}

// Op applies an operator, converting y to the type of x.
func Op(x ir.Expr, op ir.Op, y ir.Expr) ir.Expr {
	return &ir.Binary{Op: op, X: x, Y: ir.NewConvert(x.Type(), y)}
}

// Read returns a register as an I64.
func Read(register ir.Register, axis int) ir.Expr {
	return ir.NewConvert(ir.I64, ir.Special{Register: register, Axis: axis})
}

// Grid returns one axis of cuda.grid.
func Grid(axis int) ir.Expr {
	return Op(Op(Read(ir.BlockIdx, axis), ir.Mul, Read(ir.BlockDim, axis)), ir.Add, Read(ir.ThreadIdx, axis))
}
