package libm

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"
)

var primitives = map[string]string{
	"fma": "fma.rn.f64", "sqrt": "sqrt.rn.f64", "abs": "abs.f64", "floor": "cvt.rmi.f64.f64", "rint": "cvt.rni.f64.f64",
	"signOnto": "copysign.f64", "isNaN": "testp.notanumber.f64", "toBits": "mov.b64", "fromBits": "mov.b64", "mulHigh": "mul.hi.u64",
}

var suffixes = map[types.BasicKind]string{
	types.Float64: "f64", types.Int64: "s64", types.Uint64: "u64", types.Bool: "pred",
}

var operators = map[token.Token]struct{ float, integer string }{
	token.ADD: {"add.rn", "add"}, token.SUB: {"sub.rn", "sub"}, token.MUL: {"mul.rn", "mul.lo"}, token.QUO: {"div.rn", "div"},
	token.EQL: {"setp.eq", "setp.eq"}, token.NEQ: {"setp.neu", "setp.ne"}, token.LSS: {"setp.lt", "setp.lt"},
	token.LEQ: {"setp.le", "setp.le"}, token.GTR: {"setp.gt", "setp.gt"}, token.GEQ: {"setp.ge", "setp.ge"},
	token.LAND: {"", "and"}, token.LOR: {"", "or"}, token.AND: {"", "and"}, token.OR: {"", "or"},
	token.SHL: {"", "shl"}, token.SHR: {"", "shr"},
}

// A translator turns one function, and all that it calls, into PTX.
type translator struct {
	*library
	body      strings.Builder
	count     int // of registers and labels
	variables map[types.Object]string
	results   []string // of the innermost call
	end       string   // its label
}

func translate(lib *library, decl *ast.FuncDecl) string {
	t := &translator{library: lib, variables: map[types.Object]string{}}
	var args, params []string
	for i := range t.signature(decl).Params().Len() {
		args = append(args, fmt.Sprintf("%%arg%d", i))
		params = append(params, ".reg .b64 "+args[i])
	}
	t.emit("mov.b64", "%result", t.inline(decl, args)[0])
	return fmt.Sprintf(".func (.reg .b64 %%result) %s%s(%s)\n{\n\t.reg .b64 %%d<%d>;\n\t.reg .b32 %%r;\n\t.reg .pred %%p<%[4]d>;\n%s\tret;\n}\n",
		Prefix, decl.Name.Name, strings.Join(params, ", "), t.count+1, &t.body)
}

func (t *translator) signature(decl *ast.FuncDecl) *types.Signature {
	return t.info.Defs[decl.Name].Type().(*types.Signature)
}

func (t *translator) emit(op string, operands ...string) {
	fmt.Fprintf(&t.body, "\t%s %s;\n", op, strings.Join(operands, ", "))
}

func (t *translator) fresh(prefix string) string {
	t.count++
	return fmt.Sprint(prefix, t.count)
}

func (t *translator) place(label string) { fmt.Fprintf(&t.body, "%s:\n", label) }

func suffix(typ types.Type) string { return suffixes[types.Default(typ).(*types.Basic).Kind()] }

func (t *translator) register(typ types.Type) string {
	if suffix(typ) == "pred" {
		return t.fresh("%p")
	}
	return t.fresh("%d")
}

func (t *translator) compute(typ types.Type, op string, operands ...string) string {
	dst := t.register(typ)
	t.emit(op, append([]string{dst}, operands...)...)
	return dst
}

func (t *translator) move(dst, src string) {
	if strings.HasPrefix(dst, "%p") {
		t.emit("mov.pred", dst, src)
	} else {
		t.emit("mov.b64", dst, src)
	}
}

func (t *translator) inline(decl *ast.FuncDecl, args []string) []string {
	outerResults, outerEnd := t.results, t.end
	defer func() { t.results, t.end = outerResults, outerEnd }()
	signature := t.signature(decl)
	for i, arg := range args {
		param := signature.Params().At(i)
		t.variables[param] = t.register(param.Type())
		t.move(t.variables[param], arg)
	}
	t.results, t.end = nil, t.fresh("L")
	for result := range signature.Results().Variables() {
		t.results = append(t.results, t.register(result.Type()))
	}
	t.statements(decl.Body.List...)
	t.place(t.end)
	return t.results
}

func (t *translator) statements(list ...ast.Stmt) {
	for _, s := range list {
		switch s := s.(type) {
		case nil, *ast.DeclStmt: // of constants
		case *ast.BlockStmt:
			t.statements(s.List...)
		case *ast.AssignStmt:
			t.assign(s)
		case *ast.IncDecStmt:
			t.step(s)
		case *ast.ReturnStmt:
			for i, value := range t.values(s.Results) {
				t.move(t.results[i], value)
			}
			t.emit("bra", t.end)
		case *ast.IfStmt:
			end := t.fresh("L")
			t.statements(s.Init)
			t.when(s.Cond, s.Body.List, end)
			t.statements(s.Else)
			t.place(end)
		case *ast.SwitchStmt:
			end := t.fresh("L")
			for _, clause := range s.Body.List {
				t.when(clause.(*ast.CaseClause).List[0], clause.(*ast.CaseClause).Body, end)
			}
			t.place(end)
		case *ast.ForStmt:
			top := t.fresh("L")
			t.statements(s.Init)
			t.place(top)
			t.when(s.Cond, append(slices.Clone(s.Body.List), s.Post), top)
		default:
			panic(fmt.Sprintf("libm: %T is outside the subset", s))
		}
	}
}

// when runs body and jumps to next if cond holds, and otherwise falls through.
func (t *translator) when(cond ast.Expr, body []ast.Stmt, next string) {
	skip := t.fresh("L")
	t.emit("@!"+t.value(cond)+" bra", skip)
	t.statements(body...)
	t.emit("bra", next)
	t.place(skip)
}

func (t *translator) step(s *ast.IncDecStmt) {
	op, typ, variable := token.ADD, t.info.TypeOf(s.X), t.value(s.X)
	if s.Tok == token.DEC {
		op = token.SUB
	}
	t.move(variable, t.binary(op, typ, typ, variable, t.constant(typ, constant.MakeInt64(1))))
}

func (t *translator) assign(s *ast.AssignStmt) {
	values := t.values(s.Rhs)
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		typ := t.info.TypeOf(s.Lhs[0])
		values[0] = t.binary(s.Tok-token.ADD_ASSIGN+token.ADD, typ, typ, t.value(s.Lhs[0]), values[0])
	}
	if len(s.Rhs) > 1 { // read all before writing any
		for i, value := range values {
			values[i] = t.register(t.info.TypeOf(s.Rhs[i]))
			t.move(values[i], value)
		}
	}
	for i, target := range s.Lhs {
		if defined := t.info.Defs[target.(*ast.Ident)]; defined != nil {
			t.variables[defined] = t.register(defined.Type())
		}
		t.move(t.variables[t.info.ObjectOf(target.(*ast.Ident))], values[i])
	}
}

func (t *translator) values(list []ast.Expr) []string {
	var registers []string
	for _, e := range list {
		if _, several := t.info.TypeOf(e).(*types.Tuple); several {
			return t.call(e.(*ast.CallExpr))
		}
		registers = append(registers, t.value(e))
	}
	return registers
}

func (t *translator) value(e ast.Expr) string {
	typ := t.info.TypeOf(e)
	if value := t.info.Types[e].Value; value != nil {
		return t.constant(typ, value)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return t.variables[t.info.Uses[e]]
	case *ast.UnaryExpr:
		op := map[token.Token]string{token.SUB: "neg.", token.NOT: "not."}[e.Op]
		return t.compute(typ, op+suffix(typ), t.value(e.X))
	case *ast.BinaryExpr:
		return t.binary(e.Op, typ, t.info.TypeOf(e.X), t.value(e.X), t.value(e.Y))
	}
	return t.call(ast.Unparen(e).(*ast.CallExpr))[0]
}

func (t *translator) constant(typ types.Type, value constant.Value) string {
	bits, unsigned := constant.Uint64Val(constant.ToInt(value))
	if suffix(typ) == "f64" {
		float, _ := constant.Float64Val(value)
		bits = math.Float64bits(float)
	} else if !unsigned {
		signed, _ := constant.Int64Val(constant.ToInt(value))
		bits = uint64(signed)
	}
	return t.compute(typ, "mov.b64", fmt.Sprintf("%#x", bits))
}

func (t *translator) binary(op token.Token, result, operand types.Type, x, y string) string {
	name, kind := operators[op].integer, suffix(operand)
	if op == token.SHL || op == token.SHR {
		t.emit("cvt.u32.u64", "%r", y)
		y = "%r"
	}
	switch {
	case kind == "f64":
		name = operators[op].float
	case op == token.AND, op == token.OR, op == token.SHL:
		kind = "b64"
	}
	return t.compute(result, name+"."+kind, x, y)
}

func (t *translator) call(e *ast.CallExpr) []string {
	name, args, typ := e.Fun.(*ast.Ident).Name, t.values(e.Args), t.info.TypeOf(e)
	switch {
	case t.info.Types[e.Fun].IsType():
		return []string{t.compute(typ, conversion(suffix(typ), suffix(t.info.TypeOf(e.Args[0]))), args[0])}
	case name == "min", name == "max":
		return []string{t.compute(typ, name+"."+suffix(typ), args...)}
	case name == "horner":
		sum := args[len(args)-1]
		for _, coefficient := range slices.Backward(args[1 : len(args)-1]) {
			sum = t.compute(typ, primitives["fma"], sum, args[0], coefficient)
		}
		return []string{sum}
	case primitives[name] != "":
		return []string{t.compute(typ, primitives[name], args...)}
	}
	return t.inline(t.functions[name], args)
}

func conversion(to, from string) string {
	switch {
	case (to == "f64") == (from == "f64"):
		return "mov.b64"
	case to == "f64":
		return "cvt.rn.f64." + from
	}
	return "cvt.rzi." + to + ".f64"
}
