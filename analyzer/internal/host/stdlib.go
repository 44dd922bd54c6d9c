package host

import (
	"math"
	"strings"

	"kcheck/internal/ir"
)

// realFunctions are computed on constants, by their names in math and NumPy.
func realFunctions() map[string]func(float64) float64 {
	return map[string]func(float64) float64{
		"sqrt": math.Sqrt, "log2": math.Log2, "log": math.Log, "log10": math.Log10, "exp": math.Exp,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "tanh": math.Tanh, "fabs": math.Abs,
	}
}

func realFunction(f func(float64) float64) native {
	return numeric(func(m *machine, n number) value {
		if c, ok := n.constant(); ok {
			return float(f(c.Float()))
		}
		return number{e: m.hiddenSymbol(ir.F64), vague: n.vague}
	})
}

// An argumentParser gathers the values that parse_args gives by default.
type argumentParser struct{ parsed *object }

func (t table) addStandardLibrary() {
	t["math.ceil"], t["math.floor"], t["math.trunc"] = rounded(up), rounded(down), rounded(towardZero)
	t["math.prod"] = folding(ir.Mul, intValue(1))
	for name, f := range realFunctions() {
		t["math."+name] = realFunction(f)
	}
	t["identity"], t["tqdm.tqdm"], t["tqdm.trange"], t["numba.prange"] = firstArgument, firstArgument, builtinRange, builtinRange
	t.add("", "functools.wraps functools.lru_cache functools.cache numba.extending.register_jitable", func(_ *machine, c *call) value {
		if isCode(c.arg(0, "")) && c.name != "functools.wraps" {
			return c.args[0]
		}
		return external("identity")
	})
	t["functools.partial"] = func(_ *machine, c *call) value {
		if len(c.args) == 0 {
			return nil
		}
		return &partial{c.args[0], c.args[1:], c.keywords}
	}
	t["enum.auto"] = returns(external("enum.auto"))
	t["dataclasses.dataclass"] = func(_ *machine, c *call) value {
		if k, ok := c.arg(0, "").(*class); ok {
			k.kind = dataClass
			return k
		}
		return external("dataclasses.dataclass")
	}
	t["dataclasses.field"] = func(_ *machine, c *call) value { return c.keyword("default") }
	t["types.SimpleNamespace"] = func(m *machine, c *call) value {
		o := &object{m.newClass("namespace", plainClass), m.newScope(nil)}
		for _, k := range c.keywords {
			o.attrs.cell(k.name).v = k.v
		}
		return o
	}
	t["collections.namedtuple"] = namedTuple
	t.add("", "pytest.raises unittest.TestCase.assertRaises unittest.TestCase.assertRaisesRegex contextlib.suppress", returns(expectation{}))
	t["argparse.ArgumentParser"] = func(m *machine, _ *call) value {
		return &argumentParser{&object{m.newClass("Namespace", plainClass), m.newScope(nil)}}
	}
	t.add("parser.", "add_argument_group add_mutually_exclusive_group", firstArgument)
	t["parser.add_argument"] = addArgument
	t["parser.parse_args"] = func(_ *machine, c *call) value {
		if len(c.values()) > 1 && !isNone(c.values()[1]) {
			return nil
		}
		return c.args[0].(*argumentParser).parsed
	}
	t["parser.set_defaults"] = func(m *machine, c *call) value {
		for _, k := range c.keywords {
			m.setAttribute(c.args[0].(*argumentParser).parsed, k.name, k.v)
		}
		return none{}
	}
}

func namedTuple(m *machine, c *call) value {
	name, _ := c.arg(0, "typename").(str)
	k := m.newClass(string(name), tupleClass)
	fields, _ := m.items(c.arg(1, "field_names"))
	if text, ok := c.arg(1, "field_names").(str); ok {
		k.fields = strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	}
	for _, field := range fields {
		text, _ := field.(str)
		k.fields = append(k.fields, string(text))
	}
	if len(k.fields) == 0 {
		return nil
	}
	return k
}

func addArgument(m *machine, c *call) value {
	name, _ := c.keyword("dest").(str)
	for _, prefix := range []string{"--", ""} {
		for _, arg := range c.args[1:] {
			if flag, _ := arg.(str); name == "" && strings.HasPrefix(string(flag), prefix) {
				name = str(strings.ReplaceAll(strings.TrimLeft(string(flag), "-"), "-", "_"))
			}
		}
	}
	v := c.keyword("default")
	if _, isText := v.(str); isText && c.keyword("type") != nil {
		v = m.apply(c.keyword("type"), v)
	}
	if isNone(v) || c.keyword("action") != nil {
		v = &unknown{name: "args." + string(name), source: ir.Input}
	}
	m.setAttribute(c.args[0].(*argumentParser).parsed, string(name), v)
	return nil
}
