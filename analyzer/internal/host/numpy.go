package host

import (
	"math"
	"slices"
	"strings"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// made finishes an array that a library function returns.
func made(a *array, c *call) *array {
	switch root := rootOf(external(c.name)); root {
	case "numpy", "rng":
		a.library, a.place = "numpy", onHost
	case "cupy":
		a.library, a.place = library(root), onDevice
	case "torch":
		a.library, a.place = library(root), anywhere
	}
	if order := c.keyword("order"); order != nil && order != str("C") {
		a.view, a.anyLayout = nil, true
	}
	return a
}

// dtypeArgument returns the dtype that a call asks for, or else fallback.
func (m *machine) dtypeArgument(c *call, position int, fallback *model.DType) *model.DType {
	if v := c.arg(position, "dtype"); !isNone(v) {
		return m.dtypeIn(v)
	}
	return fallback
}

// sizes reads a shape that may be spread over the arguments.
func (m *machine) sizes(args []value) *shape {
	if len(args) == 1 {
		return m.shapeIn(args[0])
	}
	return m.shapeIn(tupleOf(args...))
}

// initial returns the contents that a constructor's name implies.
func initial(name string) *contents {
	switch {
	case strings.Contains(name, "zeros"):
		return &contents{}
	case strings.Contains(name, "ones"):
		return &contents{start: 1}
	}
	return nil
}

func (m *machine) uniform(v value) *contents {
	if n, ok := v.(number); ok {
		if c, ok := n.constant(); ok {
			return &contents{start: c.Float()}
		}
	}
	return nil
}

func (t table) addConstructors() {
	f64, f32, i64 := model.ScalarDType(ir.F64), model.ScalarDType(ir.F32), model.ScalarDType(ir.I64)
	t.add("numpy.", "zeros ones empty ndarray", func(m *machine, c *call) value {
		return made(filled(m.newArray(m.shapeIn(c.arg(0, "shape")), m.dtypeArgument(c, 1, f64)), initial(c.name)), c)
	})
	t.add("torch.", "zeros ones empty rand randn", func(m *machine, c *call) value {
		if len(c.args) == 0 {
			return nil
		}
		return made(filled(m.newArray(m.sizes(c.args), m.dtypeArgument(c, -1, f32)), initial(c.name)), c)
	})
	t.add("", "numpy.full torch.full", func(m *machine, c *call) value {
		fill := c.arg(1, "fill_value")
		dtype := m.asArray(fill).dtype
		if c.name == "torch.full" {
			dtype = nil
		}
		return made(filled(m.newArray(m.shapeIn(c.arg(0, "shape")), m.dtypeArgument(c, 2, dtype)), m.uniform(fill)), c)
	})
	like := func(m *machine, c *call) value {
		a, fill, position := m.asArray(c.arg(0, "a")), initial(c.name), 1
		if strings.Contains(c.name, "full") {
			fill, position = m.uniform(c.arg(1, "fill_value")), 2
		}
		result := m.derived(a, a.shape, m.dtypeArgument(c, position, a.dtype))
		if s := c.keyword("shape"); s != nil {
			result.shape = m.shapeIn(s)
		}
		result.anyLayout = !m.isCOrder(a)
		return made(filled(result, fill), c)
	}
	t.add("numpy.", "zeros_like ones_like empty_like full_like", like)
	t.add("torch.", "zeros_like ones_like empty_like full_like rand_like randn_like", like)
	t.add("numpy.", "array asarray ascontiguousarray copy asnumpy", func(m *machine, c *call) value {
		a := m.asArray(c.arg(0, "object"))
		dtype := m.dtypeArgument(c, 1, a.dtype)
		if c.keyword("ndmin") != nil || dtype != nil && dtype.Fields != nil && a.dtype != dtype {
			return made(m.newArray(openShape(m.here(), ir.Hidden), dtype), c)
		}
		if strings.Contains(c.name, ".as") && a == c.arg(0, "") && a.library != "cupy" && c.name[0] == 'n' {
			if sameDType(a.dtype, dtype) && (a.isContiguous() || c.name == "numpy.asarray") {
				return a
			}
		}
		return made(m.converted(a, dtype), c)
	})
	t.add("torch.", "tensor as_tensor from_numpy", func(m *machine, c *call) value {
		a := m.asArray(c.arg(0, "data"))
		m.forgetContents(a)
		if _, ok := c.arg(0, "").(*array); !ok {
			return made(m.newArray(a.shape, m.dtypeArgument(c, -1, nil)), c)
		}
		return made(m.newArray(a.shape, m.dtypeArgument(c, -1, a.dtype)), c)
	})
	t.add("", "numpy.arange torch.arange", func(m *machine, c *call) value {
		start, stop, step := value(intValue(0)), c.arg(0, "start"), value(intValue(1))
		if v := c.arg(1, "stop"); v != nil {
			if stop != nil {
				start = stop
			}
			stop = v
		}
		if v := c.arg(2, "step"); v != nil {
			step = v
		}
		a := m.arange(start, stop, step)
		if c.name == "torch.arange" && !sameDType(a.dtype, i64) {
			a.dtype = nil
		}
		return made(m.converted(a, m.dtypeArgument(c, 3, a.dtype)), c)
	})
	t["numpy.linspace"] = linspace
	t.add("numpy.", "eye identity tri", func(m *machine, c *call) value {
		rows := m.intIn(c.arg(0, "N"))
		dims, position := []ir.Expr{rows, rows}, 3
		if strings.HasSuffix(c.name, "identity") {
			position = 1
		} else if columns := c.arg(1, "M"); !isNone(columns) {
			dims[1] = m.intIn(columns)
		}
		return made(m.newArray(&shape{dims: dims}, m.dtypeArgument(c, position, f64)), c)
	})
	t["numpy.dtype"] = func(m *machine, c *call) value {
		dtype := m.dtypeIn(c.arg(0, "dtype"))
		if aligned := c.arg(1, "align"); aligned != nil && m.truth(aligned) != never {
			dtype = m.recordDType(c.arg(0, "dtype"), true)
		}
		if dtype == nil {
			return nil
		}
		return dtype
	}
	t["numba.from_dtype"] = t["numpy.dtype"]
	t.add("", "numpy.load numpy.loadtxt numpy.genfromtxt numpy.fromfile cv2.imread imageio.imread matplotlib.pyplot.imread skimage.io.imread torch.load",
		func(m *machine, _ *call) value { return m.input() })

	// Each random function, by the position of its size argument.
	t.add("numpy.random.", "default_rng RandomState Generator", returns(external("rng")))
	for _, row := range []struct {
		names    string
		position int
		dtype    *model.DType
	}{
		{"random random_sample ranf sample standard_normal", 0, f64}, {"exponential", 1, f64}, {"poisson", 1, i64},
		{"uniform normal lognormal", 2, f64}, {"randint integers binomial", 2, i64}, {"rand randn", -1, f64},
	} {
		model := func(m *machine, c *call) value {
			size := c.arg(row.position, "size")
			if row.position < 0 && len(c.args) > 0 {
				size = tupleOf(c.args...)
			}
			if isNone(size) {
				return nil
			}
			position := -1
			if row.position >= 0 {
				position = row.position + 1
			}
			return made(m.newArray(m.shapeIn(size), m.dtypeArgument(c, position, row.dtype)), c)
		}
		t.add("numpy.random.", row.names, model)
		t.add("rng.", row.names, model)
	}
	t.add("", "rng.permutation numpy.random.permutation", func(m *machine, c *call) value {
		if n, ok := c.arg(0, "").(number); ok {
			return made(m.newArray(m.shapeIn(n), i64), c)
		}
		return m.like(m.asArray(c.arg(0, "")))
	})
}

func (m *machine) arange(start, stop, step value) *array {
	a, aOK := m.numberIn(start)
	b, bOK := m.numberIn(stop)
	c, cOK := m.numberIn(step)
	if !aOK || !bOK || !cOK {
		return m.newArray(&shape{dims: []ir.Expr{m.hiddenSize()}}, nil)
	}
	var result *array
	if a.isFloat() || b.isFloat() || c.isFloat() {
		count := m.round(m.arithmetic(ir.Div, m.arithmetic(ir.Sub, b, a), c), up)
		result = m.newArray(&shape{dims: []ir.Expr{m.atLeastZero(count)}}, model.ScalarDType(ir.F64))
	} else {
		count := m.rangeLength(&rangeValue{m.intIn(a), m.intIn(b), m.intIn(c)})
		if a.e == zero && c.e == one {
			count = m.intIn(b)
			m.suppose(m.binary(ir.Ge, count, zero))
		}
		result = m.newArray(&shape{dims: []ir.Expr{count}}, model.ScalarDType(ir.I64))
	}
	if first, gap := m.uniform(a), m.uniform(c); first != nil && gap != nil {
		filled(result, &contents{start: first.start, step: gap.start})
	}
	return result
}

func linspace(m *machine, c *call) value {
	_, isNumber := m.numberIn(c.arg(0, "start"))
	if !isNumber || c.keyword("retstep") != nil {
		return nil
	}
	var count ir.Expr = ir.Int(50)
	if v := c.arg(2, "num"); v != nil {
		count = m.intIn(v)
	}
	a := m.newArray(&shape{dims: []ir.Expr{count}}, m.dtypeArgument(c, -1, model.ScalarDType(ir.F64)))
	start, stop := m.uniform(c.arg(0, "start")), m.uniform(c.arg(1, "stop"))
	if n, _ := constant(count); n > 1 && start != nil && stop != nil && c.arg(3, "endpoint") == nil && isReal(a.dtype) && a.dtype.Scalar.IsFloat() {
		filled(a, &contents{start: start.start, step: (stop.start - start.start) / float64(n-1)})
	}
	return made(a, c)
}

// onArray models a function whose first argument is an array.
func onArray(f func(m *machine, a *array, c *call) value) native {
	return func(m *machine, c *call) value {
		if len(c.args) == 0 {
			return nil
		}
		return f(m, m.asArray(c.args[0]), c)
	}
}

// both adds a model under its function and method names.
func (t table) both(names string, f func(m *machine, a *array, c *call) value) {
	t.add("numpy.", names, onArray(f))
	t.add("array.", names, onArray(f))
}

func (t table) addTransforms() {
	t.both("reshape", func(m *machine, a *array, c *call) value {
		if len(c.args) < 2 || c.keyword("order") != nil {
			return m.viewOf(a, openShape(m.here(), ir.Hidden), nil)
		}
		return m.reshape(a, m.sizes(c.args[1:]))
	})
	t.both("ravel flatten", func(m *machine, a *array, c *call) value {
		flat := &shape{dims: []ir.Expr{m.size(a.shape)}}
		switch {
		case len(c.values()) > 1 && a.library != "numpy":
			return m.viewOf(a, openShape(m.here(), ir.Hidden), nil)
		case len(c.values()) > 1:
			return m.viewOf(a, flat, nil)
		case strings.HasSuffix(c.name, "flatten"):
			a = m.converted(a, a.dtype)
		}
		return m.reshape(a, flat)
	})
	t.both("transpose", func(m *machine, a *array, c *call) value {
		order := c.values()[1:]
		if len(order) == 1 {
			order, _ = m.items(order[0])
		}
		if a.library != "numpy" && a.library != "cupy" && len(order) > 0 {
			return m.viewOf(a, openShape(m.here(), ir.Hidden), nil)
		}
		return m.transpose(a, order)
	})
	t["array.astype"] = onArray(func(m *machine, a *array, c *call) value { return m.converted(a, m.dtypeIn(c.arg(1, "dtype"))) })
	t.add("array.", "copy clone", onArray(func(m *machine, a *array, c *call) value { return made(m.converted(a, a.dtype), c) }))
	t["array.get"] = onArray(func(m *machine, a *array, _ *call) value { return m.toHost(a) })
	t.add("array.", "cuda cpu contiguous detach to float double long numpy", onArray(func(m *machine, a *array, c *call) value {
		result := m.viewOf(a, a.shape, nil)
		if result.place, result.library = anywhere, anyLibrary; hasWord("array.to array.float array.double array.long", c.name) {
			result.dtype = nil
		}
		return result
	}))
	t.both("size numel", func(m *machine, a *array, c *call) value {
		if len(c.args) > 1 {
			return m.shapeItem(a.shape, c.args[1])
		}
		if c.name == "array.size" {
			return m.shapeValue(a.shape)
		}
		return integer(m.size(a.shape))
	})
	t["numpy.shape"] = onArray(func(m *machine, a *array, _ *call) value { return m.shapeValue(a.shape) })
	t["array.fill"] = onArray(func(m *machine, a *array, c *call) value { m.overwrite(a, m.asArray(c.arg(1, ""))); return none{} })
	t.both("sum min max mean std all any argmax argmin", reduction)
	t.both("dot matmul", func(m *machine, a *array, c *call) value { return m.matrixProduct(a, c.arg(1, "")) })
	t["numpy.prod"] = folding(ir.Mul, number{e: one, numpy: ir.I64})
	t.add("numpy.", "sort roll flip clip round abs absolute square negative", onArray(func(m *machine, a *array, c *call) value {
		if _, ok := c.args[0].(*array); !ok || c.keyword("axis") == (none{}) {
			return nil
		}
		if m.forget(c.args[1:]...); strings.HasSuffix(c.name, "clip") {
			return m.derived(a, a.shape, nil)
		}
		return m.like(a)
	}))
	for name, f := range realFunctions() {
		t["numpy."+name] = universal(realFunction(f))
	}
	for name, how := range map[string]rounding{"ceil": up, "floor": down, "trunc": towardZero, "rint": toEven} {
		t["numpy."+name] = universal(numeric(func(m *machine, n number) value {
			if !n.isFloat() {
				return n // whether it stays an integer depends on NumPy's version
			}
			return m.cast(integer(m.round(n, how)), ir.F64)
		}))
	}
	for name, op := range map[string]ir.Op{"add": ir.Add, "subtract": ir.Sub, "multiply": ir.Mul, "divide": ir.Div, "minimum": ir.Min, "maximum": ir.Max} {
		t["numpy."+name] = func(m *machine, c *call) value {
			if len(c.args) != 2 {
				m.forget(c.args...)
				return nil
			}
			x, xOK := m.numberIn(c.args[0])
			if y, ok := m.numberIn(c.args[1]); ok && xOK {
				return m.arithmetic(op, x, y)
			}
			return m.elementwise(op, c.args[0], c.args[1])
		}
	}
	t["numpy.where"] = func(m *machine, c *call) value {
		if len(c.args) != 3 {
			return nil
		}
		return made(m.newArray(m.broadcast(c.args...), m.elementwise(ir.Add, c.args[1], c.args[2]).dtype), c)
	}
	t.both("cumsum", cumulativeSum)
	t["numpy.unique"], t["numpy.pad"] = onArray(unique), onArray(pad)
	t.add("numpy.", "concatenate stack", join)
	t["numpy.array_split"] = func(m *machine, c *call) value {
		count, ok := c.arg(1, "indices_or_sections").(number)
		if m.forget(c.args...); !ok {
			return nil
		}
		return m.unknownSeries(m.intIn(count))
	}
}

// universal extends a real function of a number to arrays.
func universal(scalar native) native {
	return func(m *machine, c *call) value {
		a, ok := m.operand(c.arg(0, "")).(*array)
		if m.forget(c.args[min(len(c.args), 1):]...); !ok {
			return scalar(m, c)
		}
		if isReal(a.dtype) && a.dtype.Scalar.IsFloat() {
			return m.like(a)
		}
		if isReal(a.dtype) && a.dtype.Size >= 4 && !hasWord("ceil floor trunc", lastWord(c.name)) {
			return m.derived(a, a.shape, model.ScalarDType(ir.F64))
		}
		return m.derived(a, a.shape, nil)
	}
}

func reduction(m *machine, a *array, c *call) value {
	dims, known := m.dims(a.shape)
	if axis, ok := m.axisIn(c.arg(1, "axis"), len(dims)); ok && known && len(dims) > 1 && c.keyword("keepdims") == nil && a.library != "torch" {
		return m.derived(a, &shape{dims: slices.Delete(slices.Clone(dims), axis, axis+1)}, nil)
	}
	op, folds := map[string]ir.Op{"min": ir.Min, "max": ir.Max}[lastWord(c.name)]
	if len(c.values()) > 1 || !folds || !isReal(a.dtype) {
		return nil
	}
	if values, known := m.values(a); known && len(values) > 0 {
		if op == ir.Min {
			return m.cast(float(slices.Min(values)), a.dtype.Scalar)
		}
		return m.cast(float(slices.Max(values)), a.dtype.Scalar)
	}
	return m.element(a, nil)
}

func cumulativeSum(m *machine, a *array, c *call) value {
	if len(c.values()) > 1 {
		return nil
	}
	result := m.derived(a, &shape{dims: []ir.Expr{m.size(a.shape)}}, nil)
	if !isReal(a.dtype) || !a.dtype.Scalar.IsSigned() {
		return result
	}
	result.dtype = model.ScalarDType(ir.I64)
	if values, known := m.values(a); known {
		for i := 1; i < len(values); i++ {
			values[i] += values[i-1]
		}
		filled(result, &contents{data: values})
	}
	return result
}

func unique(m *machine, a *array, c *call) value {
	if len(c.values()) > 1 {
		return nil
	}
	values, known := m.values(a)
	if !known || slices.ContainsFunc(values, math.IsNaN) {
		// How many values differ depends on the data, which is the user's to pick.
		count := &ir.Symbol{Name: "len(" + m.here() + ")", T: ir.I64, Source: a.shape.source, IsSize: true}
		return m.derived(a, &shape{dims: []ir.Expr{count}}, a.dtype)
	}
	slices.Sort(values)
	values = slices.Compact(values)
	return filled(m.derived(a, m.shapeIn(intValue(len(values))), a.dtype), &contents{data: values})
}

func pad(m *machine, a *array, c *call) value {
	dims, known := m.dims(a.shape)
	widths := m.single(c.arg(1, "pad_width"))
	spread := func(v value, count int) []value {
		items, isMany := m.items(v)
		if _, isNumber := v.(number); isNumber {
			items = []value{v}
		} else if !isMany || len(items) != 1 && len(items) != count {
			known, items = false, []value{v}
		}
		return slices.Repeat(items, count/len(items))
	}
	if rows, _ := m.items(widths); len(rows) > 0 {
		if _, flat := m.numberIn(rows[0]); flat {
			widths = tupleOf(widths)
		}
	}
	s := &shape{}
	for axis, row := range spread(widths, max(len(dims), 1)) {
		if sides := spread(row, 2); known && axis < len(dims) {
			s.dims = append(s.dims, m.add(dims[axis], m.add(m.intIn(sides[0]), m.intIn(sides[1]))))
		}
	}
	if !known {
		s = openShape(m.here(), ir.Hidden)
	}
	return m.derived(a, s, a.dtype)
}

// join models concatenate and stack.
func join(m *machine, c *call) value {
	parts, _ := m.items(c.arg(0, "arrays"))
	var result *array
	for _, part := range parts {
		a := m.asArray(part)
		dims, known := m.dims(a.shape)
		stacks, rank := strings.HasSuffix(c.name, "stack"), len(dims)
		if stacks {
			rank++
		}
		axis, ok := 0, rank > 0
		if v := c.arg(1, "axis"); v != nil {
			axis, ok = m.axisIn(v, rank)
		}
		if !known || !ok || result != nil && len(result.shape.dims) != rank {
			return nil
		}
		if dims = slices.Clone(dims); stacks {
			dims = slices.Insert(dims, axis, one)
		}
		dtype := a.dtype
		if result != nil {
			dims[axis], dtype = m.add(result.shape.dims[axis], dims[axis]), commonDType(result.dtype, dtype)
		}
		result = m.newArray(&shape{dims: dims}, m.dtypeArgument(c, -1, dtype))
	}
	if result == nil {
		return nil
	}
	return made(result, c)
}

func (m *machine) matrixProduct(x, y value) value {
	a, b := m.asArray(x), m.asArray(y)
	left, _ := m.dims(a.shape)
	right, _ := m.dims(b.shape)
	if len(left) == 0 || len(right) == 0 || len(left) > 2 || len(right) > 2 || len(left)+len(right) == 2 {
		return m.hidden()
	}
	return m.derived(a, &shape{dims: slices.Concat(left[:len(left)-1], right[1:])}, commonDType(a.dtype, b.dtype))
}
