package gpu_test

import (
	"encoding/binary"
	"go/token"

	"kcheck/internal/ir"
	"kcheck/internal/ir/flat"
	"kcheck/internal/model"
)

// A sample is a hand-made kernel with its launch.
type sample struct {
	*model.Run
	options flat.Options
	// tolerance is the relative difference allowed between float64 results.
	tolerance float64
	// expect, if set, replaces the comparison with the CPU, for kernels whose
	// results depend on timing.
	expect func(*model.Outcome) bool

	elems map[*ir.Array]ir.Type
	sites token.Pos
}

func newSample(name string, blocks, threads int64) *sample {
	return &sample{
		Run:   &model.Run{Kernel: &ir.Kernel{Name: name}, Grid: model.Dim3{blocks, 1, 1}, Block: model.Dim3{threads, 1, 1}},
		elems: map[*ir.Array]ir.Type{},
	}
}

var (
	threadX = ir.NewConvert(ir.I64, ir.Special{Register: ir.ThreadIdx})
	gridX   = position(0)
)

func position(axis int) ir.Expr {
	read := func(r ir.Register) ir.Expr { return ir.NewConvert(ir.I64, ir.Special{Register: r, Axis: axis}) }
	return op(op(read(ir.BlockIdx), ir.Mul, read(ir.BlockDim)), ir.Add, read(ir.ThreadIdx))
}

// op takes an int as a constant of x's type.
func op(x ir.Expr, operator ir.Op, y any) ir.Expr {
	if n, ok := y.(int); ok {
		y = ir.Int(int64(n)).To(x.Type())
	}
	return &ir.Binary{Op: operator, X: x, Y: y.(ir.Expr)}
}

func multipleOf(n int, x ir.Expr) ir.Expr { return op(op(x, ir.Mod, n), ir.Eq, 0) }

func when(cond ir.Expr, then ...ir.Stmt) *ir.If { return &ir.If{Cond: cond, Then: then} }

func (s *sample) add(statements ...ir.Stmt) *sample {
	s.Kernel.Body = append(s.Kernel.Body, statements...)
	return s
}

func (s *sample) variable(t ir.Type) *ir.Var {
	v := &ir.Var{ID: len(s.Kernel.Vars), T: t}
	s.Kernel.Vars = append(s.Kernel.Vars, v)
	return v
}

func (s *sample) scalar(value ir.Const) *ir.Var {
	v := s.variable(value.T)
	s.Kernel.Params = append(s.Kernel.Params, &ir.Param{Name: "scalar", Var: v})
	s.Args = append(s.Args, model.Argument{Scalar: value})
	return v
}

func (s *sample) declare(space ir.Space, name string, t ir.Type, shape ...int64) *ir.Array {
	array := &ir.Array{ID: len(s.Kernel.Arrays), Name: name, Space: space, Rank: max(len(shape), 1), ItemSize: t.Size()}
	for _, extent := range shape {
		if space != ir.Global {
			array.Shape = append(array.Shape, ir.Int(extent))
		}
	}
	s.Kernel.Arrays, s.elems[array] = append(s.Kernel.Arrays, array), t
	return array
}

func (s *sample) array(name string, t ir.Type, contents model.Contents, shape ...int64) *ir.Array {
	array, strides := s.declare(ir.Global, name, t, shape...), model.CStrides(shape, t.Size())
	s.Kernel.Params = append(s.Kernel.Params, &ir.Param{Name: name, Array: array})
	s.Args = append(s.Args, model.Argument{Buffer: len(s.Buffers), DType: model.ScalarDType(t), Shape: shape, Strides: strides})
	s.Buffers = append(s.Buffers, &model.Buffer{Size: shape[0] * strides[0], Elem: t, Contents: contents})
	return array
}

var counting = model.Contents{Start: 1, Step: 1}

func encode(values []ir.Const) (data []byte) {
	for _, value := range values {
		data = append(data, binary.LittleEndian.AppendUint64(nil, value.Stored())[:value.T.Size()]...)
	}
	return data
}

func (s *sample) threads() int64 { return s.Grid.Count() * s.Block.Count() }

// perThread returns a new zeroed array's element for the thread.
func (s *sample) perThread(name string, t ir.Type) *ir.Access {
	return s.at(s.array(name, t, model.Contents{}, s.threads()), gridX)
}

// input gives each thread one of values.
func (s *sample) input(values []ir.Const) *ir.Var {
	v := s.variable(values[0].T)
	s.add(&ir.Load{Dst: v, Access: s.at(s.array("input", v.T, model.Contents{Data: encode(values)}, int64(len(values))), gridX)})
	return v
}

func (s *sample) output(name string, value ir.Expr) ir.Stmt {
	return &ir.Store{Access: s.perThread(name, value.Type()), Value: value}
}

func (s *sample) site() ir.Site {
	s.sites++
	return ir.Site{Span: ir.Span{Pos: s.sites, End: s.sites + 1}}
}

func (s *sample) at(array *ir.Array, indices ...ir.Expr) *ir.Access {
	access := &ir.Access{Site: s.site(), Name: array.Name, Array: array, Space: array.Space, Base: ir.Base{Array: array}, Elem: s.elems[array]}
	for axis, index := range indices {
		access.Axes = append(access.Axes, ir.Axis{
			Index: index, Wraps: true, Root: axis, Number: axis,
			Extent: ir.Extent{Array: array, Axis: axis}, Stride: ir.Stride{Array: array, Axis: axis},
		})
	}
	return access
}

func (s *sample) barrier(scope ir.Scope) ir.Stmt { return &ir.Barrier{Site: s.site(), Scope: scope} }

// loop runs body for each value from start up to stop.
func (s *sample) loop(start, stop ir.Expr, body func(i ir.Expr) []ir.Stmt) *ir.For {
	i, span := s.variable(ir.I64), s.site().Span
	return &ir.For{Label: ir.Label(span.Pos), Span: span, Var: i, Start: start, Stop: stop, Step: ir.Int(1), Body: body(i)}
}

func (s *sample) forever(body ...ir.Stmt) *ir.Loop {
	span := s.site().Span
	return &ir.Loop{Label: ir.Label(span.Pos), Span: span, Body: body}
}
