package lower

import (
	"fmt"
	"maps"
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// An input is a scalar, array or unknown that a launch supplies, as an
// argument or as a captured value. It stands in for a value until
// [lowerer.resolve] gives it parameters.
type input struct {
	index    int // in inputs.all
	name     string
	span     ir.Span
	value    model.Value
	hostName string // the source of the argument
	captured bool
	batched  bool
}

// inputs is all that one launch gives a kernel. Launches with equal keys can
// share an instance, and then their lists of inputs are parallel.
type inputs struct {
	scope  *scope
	layout *layout // nil for a plain kernel
	fn     *function
	args   []value // by parameter
	all    []*input
	key    []byte

	src        Source
	variant    *variant
	containers map[model.Value]value // functions and namespaces, which may form cycles
	order      map[model.Value]int
	captures   map[capture]*input
}

// A capture identifies a captured value, so that a kernel and its device
// functions agree on it.
type capture struct {
	value model.Value
	// Nothing else tells two unknowns apart.
	name string
	file *pyparse.File
}

func newInputs(src Source, s *scope, lay *layout, fn *model.Function, v *variant) *inputs {
	in := &inputs{
		scope: s, layout: lay, src: src, variant: v,
		containers: map[model.Value]value{}, order: map[model.Value]int{}, captures: map[capture]*input{},
	}
	in.fn = in.read(fn, input{}).(*function)
	return in
}

func (in *inputs) note(parts ...any) { in.key = fmt.Appendln(in.key, parts...) }

// read converts a host value, and adds its type to the key. Whatever in it is
// only known at the launch becomes an input like the template.
func (in *inputs) read(v model.Value, template input) value {
	switch v := v.(type) {
	case model.Scalar:
		if constant := constantScalar(v); constant != nil && template.captured {
			in.note("constant", constant)
			return constant
		}
		in.note("scalar", v.Expr.Type(), v.Imag != nil)
	case *model.Array:
		in.noteArray(v)
		if template.captured && isConstantArray(v) {
			in.note(v.Shape.Extents, v.Contents)
		}
	case model.Unknown:
		in.note("unknown")
		if isSurelyArray(v) {
			in.noteArray(v.Array)
		}
	case model.Tuple:
		if len(v.Items) == 0 && len(v.Fields) > 0 {
			in.note("class", v.Fields)
			return &tupleClass{v.Fields}
		}
		return in.readTuple(v, template)
	case *model.Function, *model.Namespace:
		return in.readContainer(v, template)
	case *model.Choice:
		return in.read(in.variant.pick(v), template)
	case *model.DType:
		in.noteDType(v)
		return elemType{DType: v}
	case model.External:
		in.note("external", v)
		if !isLibrary(string(v)) {
			template.value = v
			return in.add(&template)
		}
		return externalValue(string(v))
	case model.String:
		in.note("string", len(v), v)
		return v
	case model.None:
		in.note("none")
		return v
	default:
		return in.read(model.Unknown{}, template)
	}
	template.value = v
	return in.add(&template)
}

func (in *inputs) add(leaf *input) *input {
	if leaf.captured {
		id := capture{value: leaf.value}
		if _, ok := leaf.value.(model.Unknown); ok {
			id.name, id.file = leaf.name, in.src.File(leaf.span.Pos)
		}
		if earlier := in.captures[id]; earlier != nil {
			in.note("same as", earlier.index)
			return earlier
		}
		in.captures[id] = leaf
	}
	leaf.index = len(in.all)
	in.all = append(in.all, leaf)
	return leaf
}

// constantScalar returns nil unless the source fixes v.
func constantScalar(v model.Scalar) value {
	re, ok := ir.Eval(v.Expr, nil)
	if !ok {
		return nil
	}
	if v.Imag == nil {
		return number(re)
	}
	if im, ok := ir.Eval(v.Imag, nil); ok {
		return complexPair{re, im}
	}
	return nil
}

func (in *inputs) noteArray(a *model.Array) {
	in.note("array", len(a.Shape.Extents), a.Shape.Open, isContiguous(a))
	in.noteDType(a.DType)
}

// isSurelyArray reports whether the host code treats u as only an array can be.
func isSurelyArray(u model.Unknown) bool {
	return u.Array != nil && (u.Array.DType != nil || len(u.Array.Shape.Extents) > 0)
}

func isContiguous(a *model.Array) bool { return a.Strides == nil && !a.AnyLayout }

func (in *inputs) noteDType(t *model.DType) {
	if t == nil {
		in.note("untyped")
		return
	}
	in.note("dtype", t.Scalar, t.Size, len(t.Fields))
	for _, f := range t.Fields {
		in.note(f.Name, f.Offset, f.Shape)
		in.noteDType(f.DType)
	}
}

func (in *inputs) readTuple(v model.Tuple, template input) *tuple {
	in.note("tuple", len(v.Items), v.Fields)
	t := &tuple{items: make([]value, len(v.Items))}
	if len(v.Fields) == len(v.Items) {
		t.fields = v.Fields
	}
	for i, item := range v.Items {
		part := template
		part.name += t.itemPath(i)
		part.hostName += t.itemPath(i)
		t.items[i] = in.read(item, part)
	}
	return t
}

func (in *inputs) readContainer(v model.Value, template input) value {
	if known, ok := in.containers[v]; ok {
		in.note("container", in.order[v])
		return known
	}
	in.order[v] = len(in.order)
	if ns, ok := v.(*model.Namespace); ok {
		result := &namespace{name: ns.Name}
		in.containers[v] = result
		result.attrs = in.readCaptured(ns.Attrs, template.name+".", template.span)
		return result
	}
	fn := v.(*model.Function)
	result := &function{Function: fn}
	in.containers[v] = result
	in.note("function", fn.Def, len(fn.Signatures))
	result.captured = in.readCaptured(fn.Captured, "", fn.Def)
	result.defaults = in.readCaptured(fn.Defaults, "", fn.Def)
	return result
}

func (in *inputs) readCaptured(values map[string]model.Value, prefix string, span ir.Span) map[string]value {
	in.note("names", len(values))
	read := make(map[string]value, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		in.note(name)
		read[name] = in.read(values[name], input{name: prefix + name, hostName: prefix + name, span: span, captured: true})
	}
	return read
}
