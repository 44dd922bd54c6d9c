//go:build tools

package main

import (
	"slices"
	"strings"

	"kcheck/pyparse"
)

// The kinds of mutation.
const (
	dropTest       = "drop a test"
	dropOperand    = "drop one operand"
	offByOne       = "< to <=, >= to >"
	swapAxes       = "swap axes"
	swapConnective = "and to or, or to and"
)

var kinds = []string{dropTest, dropOperand, offByOne, swapAxes, swapConnective}

// A mutation replaces one expression.
type mutation struct {
	kind string
	file *pyparse.File
	node pyparse.Node
	text string
}

// edit keeps the number of lines, so that kernels stay where they were.
func (m *mutation) edit() pyparse.Edit {
	lines := strings.Count(m.file.Text(m.node.Pos(), m.node.End()), "\n") - strings.Count(m.text, "\n")
	return pyparse.Edit{Pos: m.node.Pos(), End: m.node.End(), NewText: "(" + m.text + strings.Repeat("\n", max(lines, 0)) + ")"}
}

// A mutator lists the mutations of one function's guards.
type mutator struct {
	file      *pyparse.File
	function  *pyparse.FunctionDef
	mutations []*mutation
}

func mutationsOf(file *pyparse.File, function *pyparse.FunctionDef) []*mutation {
	m := &mutator{file: file, function: function}
	pyparse.Inspect(function, func(node pyparse.Node) bool {
		switch node := node.(type) {
		case *pyparse.FunctionDef:
			return node == function
		case *pyparse.If:
			if ordersValues(node.Test) {
				m.add(dropTest, node.Test, pythonBool[!leaves(node.Body)])
			}
		case *pyparse.IfExp:
			if ordersValues(node.Test) {
				m.add(dropTest, node.Test, pythonBool[true])
			}
		case *pyparse.BoolOp:
			if ordersValues(node) {
				m.connective(node)
			}
		case *pyparse.Compare:
			if ordersValues(node) {
				m.comparison(node)
			}
		}
		return true
	})
	return m.mutations
}

var pythonBool = map[bool]string{false: "False", true: "True"}

// offByOneOf covers both ways round: `n > i` is the same guard as `i < n`.
var offByOneOf = map[pyparse.Operator]pyparse.Operator{
	pyparse.Lt: pyparse.LtE, pyparse.GtE: pyparse.Gt, pyparse.Gt: pyparse.GtE, pyparse.LtE: pyparse.Lt,
}

// ordersValues reports whether e has a <, <=, > or >= in it.
func ordersValues(e pyparse.Expr) bool {
	found := false
	pyparse.Inspect(e, func(node pyparse.Node) bool {
		if c, ok := node.(*pyparse.Compare); ok {
			found = found || slices.ContainsFunc(c.Ops, func(op pyparse.Operator) bool { return offByOneOf[op] != 0 })
		}
		return !found
	})
	return found
}

// leaves reports whether body ends by jumping past the code that follows it.
func leaves(body []pyparse.Stmt) bool {
	switch body[len(body)-1].(type) {
	case *pyparse.Return, *pyparse.Break, *pyparse.Continue, *pyparse.Raise:
		return true
	}
	return false
}

func (m *mutator) add(kind string, node pyparse.Node, text string) {
	m.mutations = append(m.mutations, &mutation{kind, m.file, node, text})
}

// operands returns the source of each expression, in brackets if it needs any.
func (m *mutator) operands(exprs ...pyparse.Expr) []string {
	var texts []string
	for _, e := range exprs {
		text := m.file.Text(e.Pos(), e.End())
		switch e.(type) {
		case *pyparse.BoolOp, *pyparse.IfExp, *pyparse.NamedExpr, *pyparse.Compare:
			text = "(" + text + ")"
		}
		texts = append(texts, text)
	}
	return texts
}

func (m *mutator) connective(b *pyparse.BoolOp) {
	operands, word := m.operands(b.Values...), " "+b.Op.String()+" "
	for i, value := range b.Values {
		if ordersValues(value) {
			m.add(dropOperand, b, strings.Join(slices.Delete(slices.Clone(operands), i, i+1), word))
		}
	}
	m.add(swapConnective, b, strings.Join(operands, map[pyparse.Operator]string{pyparse.And: " or ", pyparse.Or: " and "}[b.Op]))

	// Each comparison trades limits with the next one that is like it.
	for i, value := range b.Values {
		first, ok := value.(*pyparse.Compare)
		for j := i + 1; ok && j < len(b.Values); j++ {
			second, isComparison := b.Values[j].(*pyparse.Compare)
			if !isComparison || !slices.Equal(first.Ops, second.Ops) || !ordersValues(first) {
				continue
			}
			x, y, last := m.terms(first), m.terms(second), len(first.Ops)
			if x[last] != y[last] && x[last-1] != y[last-1] {
				x[last], y[last] = y[last], x[last]
				swapped := slices.Clone(operands)
				swapped[i], swapped[j] = chain(x, first.Ops), chain(y, second.Ops)
				m.add(swapAxes, b, strings.Join(swapped, word))
				break
			}
		}
	}
}

func (m *mutator) terms(c *pyparse.Compare) []string {
	return append(m.operands(c.Left), m.operands(c.Comparators...)...)
}

func chain(terms []string, ops []pyparse.Operator) string {
	text := terms[0]
	for i, op := range ops {
		text += " " + op.String() + " " + terms[i+1]
	}
	return text
}

var otherAxis = strings.NewReplacer(".shape[0]", ".shape[1]", ".shape[1]", ".shape[0]")

func (m *mutator) comparison(c *pyparse.Compare) {
	terms := m.terms(c)
	for i, op := range c.Ops {
		if ops := slices.Clone(c.Ops); offByOneOf[op] != 0 {
			ops[i] = offByOneOf[op]
			m.add(offByOne, c, chain(terms, ops))
		}
	}
	if last := len(c.Ops); last > 1 {
		m.add(dropOperand, c, chain(terms[1:], c.Ops[1:]))
		m.add(dropOperand, c, chain(terms[:last], c.Ops[:last-1]))
	}
	// Only a function that mentions a second axis is known to have one.
	text := chain(terms, c.Ops)
	if swapped := otherAxis.Replace(text); swapped != text && strings.Contains(m.file.Text(m.function.Pos(), m.function.End()), ".shape[1]") {
		m.add(swapAxes, c, swapped)
	}
}
