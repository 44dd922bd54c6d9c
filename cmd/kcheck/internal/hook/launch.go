package hook

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"kcheck/cmd/kcheck/internal/npz"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// Launch builds the launch, given a way to find the definition of a function.
// The caller may add the spans of the call and of the kernel's name.
func (m *Message) Launch(define func(Place) (ir.Span, error)) (*model.Launch, error) {
	span, err := define(m.Definition)
	if err != nil {
		return nil, err
	}
	d := decoder{message: m, define: define, objects: map[int]model.Value{}, storages: map[int]*model.Storage{}}
	function, ok := d.value(m.launch.Function).(*model.Function)
	if !ok {
		return nil, errors.New("the kernel is not a Python function")
	}
	l := &model.Launch{
		Kernel: &model.Kernel{
			Name: m.Kernel, NameSpan: span, Span: span, Func: function,
			Layout: m.launch.Layout, Elementwise: m.launch.Elementwise,
		},
		Func: function, SharedBytes: ir.Int(m.launch.Shared),
		Args: d.values(m.launch.Args), ArgSpans: make([]ir.Span, len(m.launch.Args)),
	}
	for axis := range 3 {
		l.Grid[axis], l.Block[axis] = ir.Int(m.launch.Grid[axis]), ir.Int(m.launch.Block[axis])
	}
	if args := m.launch.Args; (l.Kernel.Layout != "" || l.Kernel.Elementwise) && len(args) > 0 {
		// Numba has merged the loop dimensions into the first axis.
		if output := args[len(args)-1]; len(output.Shape) > 0 {
			l.ForAll = ir.Int(output.Shape[0])
		}
	}
	return l, nil
}

// A decoder turns whatever it cannot use into an unknown value with a reason.
type decoder struct {
	message  *Message
	define   func(Place) (ir.Span, error)
	objects  map[int]model.Value
	storages map[int]*model.Storage
}

var errMalformed = errors.New("the hook's description of it is malformed")

func (d *decoder) values(values []value) []model.Value {
	decoded := make([]model.Value, len(values))
	for i, v := range values {
		decoded[i] = d.value(v)
	}
	return decoded
}

func (d *decoder) value(v value) model.Value {
	switch v.Kind {
	case "none":
		return model.None{}
	case "string":
		return model.String(v.Text)
	case "external":
		return model.External(v.Text)
	case "tuple":
		return model.Tuple{Items: d.values(v.Items), Fields: v.Fields}
	case "object":
		return d.object(v.Object)
	case "unknown":
		return model.Unknown{Reason: v.Text}
	}
	typed, err := d.typedValue(v)
	if err != nil {
		return model.Unknown{Reason: err.Error()}
	}
	return typed
}

func (d *decoder) typedValue(v value) (model.Value, error) {
	dtype, err := v.DType.decode()
	if err != nil {
		return nil, err
	}
	switch v.Kind {
	case "dtype":
		return dtype, nil
	case "scalar":
		return decodeScalar(v, dtype)
	case "array":
		return d.array(v, dtype)
	case "any-scalar":
		scalar := model.Scalar{Expr: &ir.Symbol{T: dtype.Scalar}}
		if dtype.Complex {
			scalar.Imag = &ir.Symbol{T: dtype.Scalar}
		}
		return scalar, nil
	case "any-array":
		shape := &model.Shape{}
		for range v.Rank {
			shape.Extents = append(shape.Extents, &ir.Symbol{T: ir.I64, IsSize: true})
		}
		return &model.Array{DType: dtype, Shape: shape, Storage: &model.Storage{}, AnyLayout: true}, nil
	}
	return nil, errMalformed
}

func decodeScalar(v value, dtype *model.DType) (model.Value, error) {
	data, err := hex.DecodeString(v.Text)
	if err != nil || dtype.Fields != nil || int64(len(data)) != dtype.Size {
		return nil, errMalformed
	}
	scalar := (&npz.Array{DType: dtype, Data: data}).Scalar()
	scalar.NumPy = v.NumPy
	return scalar, nil
}

func (d *decoder) array(v value, dtype *model.DType) (model.Value, error) {
	if v.Storage < 0 || v.Storage >= len(d.message.contents) || len(v.Shape) != len(v.Strides) {
		return nil, errMalformed
	}
	if d.storages[v.Storage] == nil {
		d.storages[v.Storage] = &model.Storage{}
	}
	array := model.NewArray(dtype, v.Shape, v.Strides)
	array.Storage, array.Contents = d.storages[v.Storage], d.message.contents[v.Storage]
	if v.Offset != 0 {
		array.Offset = ir.Int(v.Offset)
	}
	return array, nil
}

// object registers each object before it decodes its members, which may lead back to it.
func (d *decoder) object(at int) model.Value {
	if known := d.objects[at]; known != nil {
		return known
	} else if at < 0 || at >= len(d.message.launch.Objects) {
		return model.Unknown{Reason: errMalformed.Error()}
	}
	o := &d.message.launch.Objects[at]
	if o.Kind == "namespace" {
		namespace := &model.Namespace{Name: o.Name}
		d.objects[at] = namespace
		namespace.Attrs = d.members(o.Attrs)
		return namespace
	}
	span, err := d.define(o.Definition)
	if err != nil {
		return model.Unknown{Reason: fmt.Sprintf("the source of `%s` cannot be read: %v", o.Name, err)}
	}
	function := &model.Function{Name: o.Name, Def: span}
	d.objects[at] = function
	function.Captured, function.Defaults = d.members(o.Attrs), d.members(o.Defaults)
	for _, signature := range o.Signatures {
		args := d.values(signature.Args)
		if slices.ContainsFunc(signature.Args, func(v value) bool { return v.Kind == "unknown" }) {
			continue // the launch's own types say more
		}
		var result *model.DType
		if signature.Result.Kind == "any-scalar" {
			result, _ = signature.Result.DType.decode()
		}
		function.Signatures, function.Results = append(function.Signatures, args), append(function.Results, result)
	}
	return function
}

func (d *decoder) members(values map[string]value) map[string]model.Value {
	members := make(map[string]model.Value, len(values))
	for name, v := range values {
		members[name] = d.value(v)
	}
	return members
}

func (t *dtype) decode() (*model.DType, error) {
	if t == nil {
		return nil, errMalformed
	} else if len(t.Fields) == 0 {
		return npz.ScalarDType(t.Code)
	}
	record := &model.DType{Size: t.Size}
	for _, field := range t.Fields {
		member, err := field.DType.decode()
		if err != nil {
			continue // a kernel that does not read a string field can still run
		}
		if len(field.Shape) == 0 {
			field.Shape = nil
		}
		record.Fields = append(record.Fields, model.Field{Name: field.Name, Offset: field.Offset, DType: member, Shape: field.Shape})
	}
	if record.Fields == nil {
		return nil, errors.New("its records hold no numbers")
	}
	return record, nil
}
