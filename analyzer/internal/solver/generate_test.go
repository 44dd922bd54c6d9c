package solver

import (
	"fmt"
	"math/big"
	"math/rand/v2"
)

// An expr is a test's own picture of a term or formula, from which it builds
// the solver's form, an exact value and SMT-LIB text.
type expr struct {
	op   string
	k    int64 // a constant, or a variable's number
	args []*expr
}

type generator struct {
	*rand.Rand
	vars      int
	constants []int64
	operators []string
}

var (
	arithmetic     = []string{"+", "+", "-", "-", "*", "*", "div", "mod", "min", "max", "ite"}
	withBits       = append([]string{"&", "|", "^", "pow2"}, arithmetic...)
	smallConstants = []int64{-3, -2, -1, 0, 1, 1, 2, 2, 3, 4, 7, 8}
	hugeConstants  = []int64{-1, 1, 2, 3, 1 << 31, 1<<32 + 1, -(1 << 40), 1 << 62, -(1 << 62), Inf - 1, MinusInf + 1}
)

func (g generator) term(depth int) *expr {
	if depth == 0 || g.IntN(4) == 0 {
		if g.IntN(3) == 0 {
			return &expr{op: "const", k: g.constants[g.IntN(len(g.constants))]}
		}
		return &expr{op: "var", k: int64(g.IntN(g.vars))}
	}
	e := &expr{op: g.operators[g.IntN(len(g.operators))], args: []*expr{g.term(depth - 1), g.term(depth - 1)}}
	if e.op == "ite" {
		e.args = append(e.args, g.formula(0))
	}
	return e
}

func (g generator) formula(depth int) *expr {
	if depth == 0 {
		return &expr{op: []string{"<", "<=", "<", "="}[g.IntN(4)], args: []*expr{g.term(2), g.term(1)}}
	}
	op := []string{"and", "and", "and", "or", "nand"}[g.IntN(5)]
	return &expr{op: op, args: []*expr{g.formula(depth - 1), g.formula(g.IntN(depth))}}
}

func (e *expr) term(s *Solver, vars []Var) Term {
	switch e.op {
	case "const":
		return Const(e.k)
	case "var":
		return vars[e.k].Term()
	}
	x, y := e.args[0].term(s, vars), e.args[1].term(s, vars)
	switch e.op {
	case "ite":
		return s.Choose(e.args[2].formula(s, vars), x, y)
	case "min":
		return s.Min(x, y, nil)
	case "max":
		return s.Max(x, y, nil)
	case "pow2":
		return s.PowerOfTwo(x)
	}
	return map[string]func(Term, Term) Term{
		"+": s.Add, "-": s.Sub, "*": s.Mul, "div": s.Div, "mod": s.Mod, "&": s.BitAnd, "|": s.BitOr, "^": s.BitXor,
	}[e.op](x, y)
}

func (e *expr) formula(s *Solver, vars []Var) *Formula {
	if compare := map[string]func(Term, Term) *Formula{"<": s.Lt, "<=": s.Le, "=": s.Eq}[e.op]; compare != nil {
		return compare(e.args[0].term(s, vars), e.args[1].term(s, vars))
	}
	x, y := e.args[0].formula(s, vars), e.args[1].formula(s, vars)
	return map[string]*Formula{"and": And(x, y), "or": Or(x, y), "nand": Not(And(x, y))}[e.op]
}

func (e *expr) value(vars []int64) *big.Int {
	switch e.op {
	case "const":
		return big.NewInt(e.k)
	case "var":
		return big.NewInt(vars[e.k])
	}
	x, y, z := e.args[0].value(vars), e.args[1].value(vars), new(big.Int)
	switch e.op {
	case "div", "mod":
		if y.Sign() == 0 {
			return z
		}
		q, r := z.QuoRem(x, y, new(big.Int))
		if r.Sign() != 0 && r.Sign() != y.Sign() {
			q.Sub(q, big.NewInt(1))
			r.Add(r, y)
		}
		if e.op == "mod" {
			return r
		}
		return q
	case "min", "max", "ite":
		if e.op == "min" && x.Cmp(y) < 0 || e.op == "max" && x.Cmp(y) > 0 || e.op == "ite" && e.args[2].holds(vars) {
			return x
		}
		return y
	case "pow2":
		if x.Sign() < 0 || x.Cmp(big.NewInt(maxExponent)) > 0 {
			return z
		}
		return z.SetBit(z, int(x.Int64()), 1)
	}
	return bigOperations[e.op](z, x, y)
}

var bigOperations = map[string]func(z, x, y *big.Int) *big.Int{
	"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul,
	"&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor,
}

func (e *expr) holds(vars []int64) bool {
	switch e.op {
	case "and":
		return e.args[0].holds(vars) && e.args[1].holds(vars)
	case "or":
		return e.args[0].holds(vars) || e.args[1].holds(vars)
	case "nand":
		return !e.args[0].holds(vars) || !e.args[1].holds(vars)
	}
	order := e.args[0].value(vars).Cmp(e.args[1].value(vars))
	return order < 0 && e.op != "=" || order == 0 && e.op != "<"
}

const smtPrelude = `
(define-fun fdiv ((a Int) (b Int)) Int (ite (= b 0) 0 (ite (> b 0) (div a b) (div (- a) (- b)))))
(define-fun fmod ((a Int) (b Int)) Int (ite (= b 0) 0 (- a (* b (fdiv a b)))))
(define-fun fmin ((a Int) (b Int)) Int (ite (< a b) a b))
(define-fun fmax ((a Int) (b Int)) Int (ite (> a b) a b))
(define-fun nand ((a Bool) (b Bool)) Bool (not (and a b)))
`

func (e *expr) String() string {
	switch e.op {
	case "const":
		if e.k < 0 {
			return fmt.Sprintf("(- %d)", -e.k)
		}
		return fmt.Sprint(e.k)
	case "var":
		return fmt.Sprint("x", e.k)
	case "ite":
		return fmt.Sprintf("(ite %v %v %v)", e.args[2], e.args[0], e.args[1])
	case "div", "mod", "min", "max":
		return fmt.Sprintf("(f%s %v %v)", e.op, e.args[0], e.args[1])
	}
	return fmt.Sprintf("(%s %v %v)", e.op, e.args[0], e.args[1])
}
