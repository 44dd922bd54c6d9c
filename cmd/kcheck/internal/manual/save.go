package manual

import (
	"encoding/binary"
	"slices"

	"kcheck/cmd/kcheck/internal/npz"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// Outputs returns a launch's arrays as a run left them, and its scalars, by
// parameter name. The buffers are parallel to the run's.
func Outputs(binding *model.Binding, params []string, run *model.Run, buffers [][]byte) map[string]*npz.Array {
	outputs := map[string]*npz.Array{}
	for i, value := range binding.Launch.Args {
		var output *npz.Array
		switch value := value.(type) {
		case model.Scalar:
			output = scalarOutput(value)
		case *model.Array:
			// The run's own view will not do, since a gufunc's has its axes rearranged.
			at := slices.IndexFunc(binding.Args, func(arg model.Value) bool {
				bound, ok := arg.(*model.Array)
				return ok && bound.Storage == value.Storage
			})
			if at >= 0 {
				output = arrayOutput(value, &run.Args[at], buffers[run.Args[at].Buffer])
			}
		}
		if output != nil {
			outputs[params[i]] = output
		}
	}
	return outputs
}

func scalarOutput(scalar model.Scalar) *npz.Array {
	output := &npz.Array{DType: model.ScalarDType(scalar.Expr.Type())}
	parts := []ir.Expr{scalar.Expr}
	if scalar.Imag != nil {
		parts, output.DType.Complex, output.DType.Size = append(parts, scalar.Imag), true, 2*output.DType.Size
	}
	for _, part := range parts {
		value, ok := ir.Eval(part, nil)
		if !ok {
			return nil
		}
		output.Data = append(output.Data, binary.LittleEndian.AppendUint64(nil, value.Stored())[:value.T.Size()]...)
	}
	return output
}

// arrayOutput gathers a view. It takes from bound what the launch left unknown.
func arrayOutput(array *model.Array, bound *model.Argument, buffer []byte) *npz.Array {
	view := model.Argument{DType: array.DType}
	shape, hasShape := integers(array.Shape.Extents)
	strides, hasStrides := integers(array.Strides)
	offset, hasOffset := integers([]ir.Expr{array.Offset})
	switch {
	case array.DType == nil || array.Shape.Open || !hasShape || !hasStrides || !hasOffset:
		view = *bound
	case array.Strides == nil:
		view.Shape, view.Strides, view.Offset = shape, model.CStrides(shape, array.DType.Size), offset[0]
	default:
		view.Shape, view.Strides, view.Offset = shape, strides, offset[0]
	}

	output := &npz.Array{DType: view.DType, Shape: view.Shape}
	if slices.Contains(view.Shape, 0) {
		return output
	}
	for _, output.Fortran = range []bool{false, true} {
		if slices.Equal(output.Strides(), view.Strides) {
			output.Data = buffer[view.Offset:][:output.Size()]
			return output
		}
	}
	output.Fortran = false
	var gather func(axis int, at int64)
	gather = func(axis int, at int64) {
		if axis == len(view.Shape) {
			output.Data = append(output.Data, buffer[at:at+view.DType.Size]...)
			return
		}
		for i := range view.Shape[axis] {
			gather(axis+1, at+i*view.Strides[axis])
		}
	}
	gather(0, view.Offset)
	return output
}

// integers evaluates constant expressions, taking nil for 0.
func integers(exprs []ir.Expr) ([]int64, bool) {
	values := make([]int64, len(exprs))
	for i, e := range exprs {
		if e != nil {
			value, ok := ir.Eval(e, nil)
			if !ok {
				return nil, false
			}
			values[i] = value.Int()
		}
	}
	return values, true
}
