package pyparse

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	gast "github.com/go-python/gpython/ast"
	gparser "github.com/go-python/gpython/parser"
	"github.com/go-python/gpython/py"
)

// commonForms are productions that Python 3.4, which gpython reads, shares with today's. E is an expression.
var commonForms = strings.Split(`E + E;E - E;E * E;E / E;E // E;E % E;E ** E;E << E;E >> E;E & E;E | E;E ^ E;`+
	`-E;+E;~E;not E;E and E;E or E;E < E;E >= E;E != E;E in E;E not in E;E is E;E is not E;E if E else E;`+
	`(E);(E, E);[E, E];f(E, E);f(E).a;[E for i in E if E]`, ";")

var commonStatements = []string{
	"E", "x = y = E", "x -= E", "assert E, E", "while E:\n  E\nelse:\n  break",
	"if E:\n  E\nelif E: E\nelse:\n  if E: E\nE", "for i, j in E:\n  return E",
}

func expand(random *rand.Rand, form string, depth int) string {
	var out strings.Builder
	for _, r := range form {
		switch {
		case r != 'E':
			out.WriteRune(r)
		case depth == 0 || random.IntN(4) == 0:
			out.WriteRune('a' + rune(random.IntN(4)))
		default:
			out.WriteString(expand(random, commonForms[random.IntN(len(commonForms))], depth-1))
		}
	}
	return out.String()
}

// shape prints either parser's tree without positions. Both name things as CPython does.
func shape(v reflect.Value) string {
	if v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0 {
		return ""
	}
	switch x := v.Interface().(type) {
	case Context, gast.ExprContext, gast.StmtBase, gast.ExprBase:
		return ""
	case Operator:
		return operatorNames[x]
	case gast.OperatorNumber, gast.BoolOpNumber, gast.UnaryOpNumber, gast.CmpOp:
		return strings.Replace(strings.TrimSuffix(fmt.Sprint(x), "()"), "Modulo", "Mod", 1)
	}
	var parts []string
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		return shape(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, shape(v.Index(i)))
		}
	case reflect.Struct:
		parts = append(parts, v.Type().Name())
		for _, field := range sortedFields(v.Type()) {
			if text := shape(v.FieldByIndex(field.Index)); text != "" {
				parts = append(parts, field.Name+"="+text)
			}
		}
	default:
		return fmt.Sprint(v)
	}
	return fmt.Sprint(parts)
}

// TestAgreesWithGpython checks precedence, associativity and block structure with no Python installed.
func TestAgreesWithGpython(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		source := expand(random, commonStatements[random.IntN(len(commonStatements))], 3) + "\n"
		got, want := "an error", "an error"
		if f, err := parse("a.py", source); err == nil {
			got = shape(reflect.ValueOf(f.Body))
		}
		if tree, err := gparser.ParseString(source, py.ExecMode); err == nil {
			want = shape(reflect.ValueOf(tree.(*gast.Module).Body))
		}
		if got != want {
			t.Fatalf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}
