// Package literal reads Python expressions that are plain data, as they occur
// in flags and in the headers of NumPy's files. It evaluates nothing.
package literal

import (
	"errors"
	"go/token"
	"strings"

	"kcheck/pyparse"
)

// Parse returns the one expression that text holds.
func Parse(text string) (pyparse.Expr, error) {
	file, err := pyparse.Parse(token.NewFileSet(), "", []byte(strings.TrimSpace(text)))
	if syntax, ok := errors.AsType[*pyparse.Error](err); ok {
		return nil, errors.New(syntax.Msg)
	} else if err != nil {
		return nil, err
	}
	if len(file.Body) == 1 {
		if statement, ok := file.Body[0].(*pyparse.ExprStmt); ok {
			return statement.Value, nil
		}
	}
	return nil, errors.New("expected one expression")
}

// As returns the value of a constant whose Go type is T.
func As[T any](e pyparse.Expr) (value T, ok bool) {
	if constant, isConstant := e.(*pyparse.Constant); isConstant {
		value, ok = constant.Value.(T)
	}
	return value, ok
}

// Items returns the items of a tuple or a list, and else e alone.
func Items(e pyparse.Expr) []pyparse.Expr {
	switch e := e.(type) {
	case *pyparse.Tuple:
		return e.Elts
	case *pyparse.List:
		return e.Elts
	}
	return []pyparse.Expr{e}
}

// Sizes returns the items of e if none is anything but a whole number.
func Sizes(e pyparse.Expr) ([]int64, bool) {
	var sizes []int64
	for _, item := range Items(e) {
		size, ok := As[int64](item)
		if !ok {
			return nil, false
		}
		sizes = append(sizes, size)
	}
	return sizes, true
}
