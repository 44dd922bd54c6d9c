package pyparse

import (
	"fmt"
	"go/token"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A dumper prints a tree as testdata/dump_ast.py prints CPython's: fields by
// name, without those that are empty. It uses reflection so that it can miss none.
type dumper struct {
	strings.Builder
	file  *File
	nodes int
}

func dump(f *File) (text string, nodes int) {
	d := &dumper{file: f}
	d.value(reflect.ValueOf(f.Body))
	return strings.TrimSpace(d.String()), d.nodes
}

var (
	contextNames  = strings.Fields("Load Store Del")
	operatorNames = strings.Fields(`_ Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv
		And Or Invert Not UAdd USub Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn`)
)

func (d *dumper) word(format string, args ...any) { fmt.Fprintf(d, format+" ", args...) }

func (d *dumper) value(v reflect.Value) {
	if v.Kind() == reflect.Slice {
		d.WriteString("[ ")
		for i := range v.Len() {
			d.value(v.Index(i))
		}
		d.WriteString("] ")
		return
	}
	switch x := v.Interface().(type) {
	case nil:
		d.WriteString("None ")
	case bool:
		d.WriteString("1 ")
	case string: // CPython's patch releases differ on the white space after an Interpolation's Str.
		d.word("%s", strings.TrimSpace(x))
	case Context:
		d.word("%s", contextNames[x])
	case Operator:
		d.word("%s", operatorNames[x])
	case Node:
		d.node(x)
	default:
		d.word("%v", x)
	}
}

func (d *dumper) node(n Node) {
	d.nodes++
	v := reflect.ValueOf(n).Elem()
	d.WriteString("(" + strings.ToLower(v.Type().Name()))
	switch n.(type) {
	case *Arguments, *WithItem, *Comprehension, *MatchCase: // have no range in CPython
		d.WriteString(" ")
	default:
		d.word("@%s-%s", d.place(n.Pos()), d.place(n.End()))
	}
	switch n := n.(type) {
	case *Constant:
		d.constant(n.Value)
	case *MatchSingleton:
		d.constant(n.Value)
	default:
		for _, field := range sortedFields(v.Type()) {
			value := v.FieldByIndex(field.Index)
			if !value.IsZero() || field.Name == "ctx" {
				d.WriteString(field.Name + "= ")
				d.value(value)
			}
		}
	}
	d.WriteString(") ")
}

// place gives a line and a column in bytes, as CPython does.
func (d *dumper) place(pos token.Pos) string {
	offset := d.file.offset(pos)
	line := d.file.lineAt(offset)
	return fmt.Sprintf("%d:%d", line+1, offset-d.file.lines[line])
}

func (d *dumper) constant(value any) {
	switch x := value.(type) {
	case nil:
		d.word("none")
	case Ellipsis:
		d.word("ellipsis")
	case string:
		d.word("s%x", x)
	case []byte:
		d.word("b%x", x)
	case int64, *big.Int:
		d.word("i%x", x)
	case float64:
		d.word("f%016x", math.Float64bits(x))
	case complex128:
		d.word("j%016x", math.Float64bits(imag(x)))
	default:
		d.word("%v", x)
	}
}

var fieldCache sync.Map

// sortedFields returns the fields that CPython has too, with their names in lower case.
func sortedFields(node reflect.Type) []reflect.StructField {
	if fields, ok := fieldCache.Load(node); ok {
		return fields.([]reflect.StructField)
	}
	var fields []reflect.StructField
	for field := range node.Fields() {
		if field.Name != "Span" && field.Name != "NamePos" {
			field.Name = strings.ToLower(field.Name)
			fields = append(fields, field)
		}
	}
	slices.SortFunc(fields, func(a, b reflect.StructField) int { return strings.Compare(a.Name, b.Name) })
	fieldCache.Store(node, fields)
	return fields
}
