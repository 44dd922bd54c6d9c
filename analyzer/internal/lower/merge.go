package lower

import (
	"slices"
	"strconv"
	"strings"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// A leafFunc combines two leaves of one type. The path says where in the
// value they are: "", "[1]", ".real", or one with viewPart in it.
type leafFunc func(path string, x, y ir.Expr) ir.Expr

// viewPart marks the path of a leaf that has no name in Python.
const viewPart = "#"

func isViewPart(path string) bool { return strings.Contains(path, viewPart) }

var conflict = unknown{reason: "a variable that holds values of different kinds", conflict: true}

// mapLeaves returns v with each leaf replaced.
func (l *lowerer) mapLeaves(v value, replace func(path string, e ir.Expr) ir.Expr) value {
	return l.merge(v, v, "", func(path string, x, _ ir.Expr) ir.Expr { return replace(path, x) })
}

// merge unifies the types of a and b as Numba does where control flow joins,
// and makes a value of that type by combining their leaves.
func (l *lowerer) merge(a, b value, path string, combine leafFunc) value {
	a, b = l.liken(a, b), l.liken(b, a)
	switch x := a.(type) {
	case scalar:
		if y, ok := b.(scalar); ok {
			return mergeScalars(x, y, path, combine)
		}
	case complexPair:
		if y, ok := b.(complexPair); ok {
			t := unify(x.re.Type(), y.re.Type())
			return complexPair{
				combine(path+".real", convert(t, x.re), convert(t, y.re)),
				combine(path+".imag", convert(t, x.im), convert(t, y.im)),
			}
		}
	case *tuple:
		if y, ok := b.(*tuple); ok && x.kind == y.kind && len(x.items) == len(y.items) {
			return l.mergeTuples(x, y, path, combine)
		}
	case *view:
		if y, ok := b.(*view); ok {
			return l.mergeViews(x, y, path+viewPart, combine)
		}
	}
	for _, v := range [...]value{a, b} {
		if u, ok := v.(unknown); ok {
			u.conflict = u.conflict || a != b && !(isUnknown(a) && isUnknown(b))
			return u
		}
	}
	if a == b {
		return a
	}
	return conflict
}

func isUnknown(v value) bool {
	_, ok := v.(unknown)
	return ok
}

// liken returns v as a value of other's kind, if it can stand for one.
func (l *lowerer) liken(v, other value) value {
	switch v := v.(type) {
	case unknown:
		if v.unbound {
			return other
		}
		switch other := other.(type) {
		case scalar:
			if !v.conflict {
				return scalar{expr: v.as(other.typ()), basis: untracked}
			}
		case complexPair:
			if !v.conflict {
				return complexPair{v.as(other.re.Type()), v.as(other.re.Type())}
			}
		}
	case model.None:
		if other, ok := other.(scalar); ok {
			return scalar{expr: zeroOf(other.typ()), basis: other.basis, optional: true}
		}
	case scalar:
		switch other := other.(type) {
		case complexPair:
			return toComplex(v, unify(v.typ(), other.re.Type()))
		case *view:
			if v.from != nil && v.from.owner == nil && !other.isRecord() {
				l.wantAxes(v.from, len(other.open))
			}
		}
	}
	return v
}

func mergeScalars(x, y scalar, path string, combine leafFunc) scalar {
	t := unify(x.typ(), y.typ())
	merged := scalar{from: x.from, basis: jointBasis(x, y), optional: x.optional || y.optional}
	if merged.from == nil {
		merged.from = y.from
	}
	merged.expr = combine(path, x.as(t), y.as(t))
	return merged
}

func (l *lowerer) mergeTuples(x, y *tuple, path string, combine leafFunc) *tuple {
	merged := *x
	merged.items = make([]value, len(x.items))
	for i := range x.items {
		merged.items[i] = l.merge(x.items[i], y.items[i], path+x.itemPath(i), combine)
	}
	if x.subject != y.subject {
		merged.subject = ""
	}
	return &merged
}

func (t *tuple) itemPath(i int) string {
	switch {
	case t.kind != plainTuple:
		return viewPart + strconv.Itoa(i)
	case t.fields != nil:
		return "." + t.fields[i]
	}
	return "[" + strconv.Itoa(i) + "]"
}

func (l *lowerer) mergeViews(x, y *view, path string, combine leafFunc) value {
	if len(x.open) != len(y.open) || !sameDType(x.elem.DType, y.elem.DType) {
		l.wantLike(x, y)
		l.wantLike(y, x)
		return conflict
	}
	if x.space != y.space {
		return unknown{reason: "a variable that holds arrays of different memory spaces", conflict: true}
	}
	merged := *x
	if x.array != y.array {
		merged.array = nil
	}
	merged.contiguous = x.contiguous && y.contiguous
	merged.base = combine(path, x.base, y.base)
	merged.open = mergeAxes(x.open, y.open, path+"open", combine)
	merged.fixed = mergeAxes(x.fixed, y.fixed, path+"fixed", combine)
	return &merged
}

func mergeAxes(xs, ys []axis, path string, combine leafFunc) []axis {
	var merged []axis
	for i := range max(len(xs), len(ys)) {
		x, y := axisOrPadding(xs, ys, i), axisOrPadding(ys, xs, i)
		at := path + strconv.Itoa(i)
		x.Index = combine(at+"index", x.Index, y.Index)
		x.Extent = combine(at+"extent", x.Extent, y.Extent)
		x.Origin = combine(at+"origin", x.Origin, y.Origin)
		x.Step = combine(at+"step", x.Step, y.Step)
		x.Stride = combine(at+"stride", x.Stride, y.Stride)
		x.Wraps = x.Wraps || y.Wraps
		x.inRange = x.inRange && y.inRange
		if x.Root != y.Root {
			x.Root = -1
		}
		merged = append(merged, x)
	}
	return merged
}

// axisOrPadding returns axes[i], or an axis that moves nowhere and is worded
// like others[i].
func axisOrPadding(axes, others []axis, i int) axis {
	if i < len(axes) {
		return axes[i]
	}
	padding := others[i]
	padding.Index, padding.Extent, padding.Origin, padding.Step, padding.Stride = zero, one, zero, one, zero
	padding.Root = -1
	return padding
}

func sameDType(a, b *model.DType) bool {
	return a == b || a.Scalar == b.Scalar && a.Size == b.Size &&
		slices.EqualFunc(a.Fields, b.Fields, func(f, g model.Field) bool {
			return f.Name == g.Name && f.Offset == g.Offset && slices.Equal(f.Shape, g.Shape) && sameDType(f.DType, g.DType)
		})
}

// pick returns then if cond holds at run time, and otherwise the other.
func (l *lowerer) pick(cond ir.Expr, then, otherwise value) value {
	switch cond {
	case yes:
		return then
	case no:
		return otherwise
	}
	return l.merge(then, otherwise, "", func(_ string, x, y ir.Expr) ir.Expr { return choose(cond, x, y) })
}
