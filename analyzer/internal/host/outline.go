package host

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"kcheck/analyzer/internal/names"
	"kcheck/pyparse"
)

// An outline is what a module's syntax alone shows.
type outline struct {
	top           *definition // the module's own statements
	definitions   []*definition
	bodies        []*definition // the definitions, and top
	byNode        map[pyparse.Node]*definition
	imported      map[string]bool     // every word of its imports
	aliases       map[string]string   // local name to imported name
	wholeModules  map[string]bool     // the words of its plain imports
	kernelNames   map[string]bool     // the functions that a Numba decorator seems to make kernels
	results       []string            // the globals that are set by a call, so may be kernels
	changes       []change            // of globals, by functions
	patches       [][2]string         // the imported names whose attributes functions assign, with those
	setByMethod   map[string]bool     // attributes assigned outside a constructor
	movedByMethod map[string]bool     // or only copied between host and device
	moved         *pyparse.Attribute  // by the assignment being scanned
	openClasses   []*pyparse.ClassDef // with such a method that computes the attribute's name
	editsGlobals  bool                // a function does so to the module
}

// A change is a statement that rebinds a variable, or alters its object.
type change struct {
	name    string
	rebinds bool
}

// A definition is a def or a lambda.
type definition struct {
	node       pyparse.Node
	name       string
	module     *names.Module
	outer      *definition
	inner      []*definition
	class      *pyparse.ClassDef
	params     *pyparse.Arguments
	positional []*pyparse.Arg

	isGenerator, returnsValue bool
	usesCUDA                  bool // it names cuda
	readsThread               bool // it is device code
	gridRank                  int  // the argument of its cuda.grid
	sites                     []*pyparse.Call
	makesKernels              bool
	copies                    bool            // into an existing array, or it frees some
	mentions                  map[string]bool // names and attributes; true if called
	changes                   []change
	// reads lists the outer variables that it reads.
	reads func() []*read

	// These are set for the modules that are entered, before any runs.
	leads   bool // to a launch, a kernel or a copy
	callers int
}

// A read is a variable or attribute, with the attributes read from it.
type read struct {
	name  string
	attrs []*read
}

func looksLikeLaunch(c *pyparse.Call) bool {
	switch callee := c.Func.(type) {
	case *pyparse.Subscript:
		switch callee.Slice.(type) {
		case *pyparse.Constant, *pyparse.JoinedStr, *pyparse.Slice:
			return false
		}
		return true
	case *pyparse.Call:
		attr, ok := callee.Func.(*pyparse.Attribute)
		return ok && attr.Attr == "forall"
	}
	return false
}

func (p *program) outline(source *names.Module) *outline {
	entry, ok := p.outlines.Load(source)
	if !ok {
		entry, _ = p.outlines.LoadOrStore(source, sync.OnceValue(func() *outline { return newOutline(source) }))
	}
	return entry.(func() *outline)()
}

func (p *program) definition(source *names.Module, node pyparse.Node) *definition {
	return p.outline(source).byNode[node]
}

func newOutline(source *names.Module) *outline {
	o := &outline{
		top:    &definition{module: source, mentions: map[string]bool{}},
		byNode: map[pyparse.Node]*definition{}, imported: map[string]bool{},
		kernelNames: map[string]bool{}, wholeModules: map[string]bool{}, aliases: map[string]string{}, setByMethod: map[string]bool{}, movedByMethod: map[string]bool{},
	}
	o.scan(o.top, nil, source.Body)
	o.bodies = append(slices.Clip(o.definitions), o.top)
	for _, d := range o.definitions {
		for _, c := range d.changes {
			_, isGlobal := o.top.mentions[c.name]
			if !slices.Contains(o.changes, c) && (c.rebinds || (isGlobal || o.imported[c.name]) && d.readsOuter(c.name)) {
				o.changes = append(o.changes, c)
			}
		}
	}
	return o
}

func (d *definition) readsOuter(name string) bool {
	return slices.ContainsFunc(d.reads(), func(r *read) bool { return r.name == name })
}

func (o *outline) add(outer *definition, class *pyparse.ClassDef, node pyparse.Node, name string, params *pyparse.Arguments) *definition {
	d := &definition{
		node: node, name: name, module: outer.module, outer: outer, class: class, params: params,
		positional: slices.Concat(params.Posonlyargs, params.Args), mentions: map[string]bool{},
	}
	d.reads = sync.OnceValue(func() []*read { return outerReads(node) })
	o.definitions, o.byNode[node], outer.inner = append(o.definitions, d), d, append(outer.inner, d)
	return d
}

func (o *outline) scan(d *definition, class *pyparse.ClassDef, body []pyparse.Stmt) {
	for _, s := range body {
		o.scanNode(d, class, s)
	}
}

func (o *outline) scanNode(d *definition, class *pyparse.ClassDef, root pyparse.Node) {
	scanAll := func(lists ...[]pyparse.Expr) {
		for _, e := range slices.Concat(lists...) {
			if e != nil {
				o.scanNode(d, nil, e)
			}
		}
	}
	pyparse.Inspect(root, func(node pyparse.Node) bool {
		switch n := node.(type) {
		case *pyparse.FunctionDef:
			scanAll(n.DecoratorList, n.Args.Defaults, n.Args.KwDefaults)
			inner := o.add(d, class, n, n.Name, n.Args)
			o.scan(inner, nil, n.Body)
			d.makesKernels = d.makesKernels || inner.readsThread
			if d == o.top && slices.ContainsFunc(n.DecoratorList, inner.isLaunchable) {
				o.kernelNames[n.Name] = true
			}
			return false
		case *pyparse.Lambda:
			scanAll(n.Args.Defaults, n.Args.KwDefaults)
			inner := o.add(d, nil, n, "<lambda>", n.Args)
			o.scanNode(inner, nil, n.Body)
			return false
		case *pyparse.ClassDef:
			scanAll(n.DecoratorList, n.Bases)
			o.scan(d, n, n.Body)
			return false
		case *pyparse.Import:
			o.noteImports("", n.Names)
		case *pyparse.ImportFrom:
			o.noteImports(n.Module, n.Names)
		default:
			o.note(d, node)
		}
		return true
	})
}

func (o *outline) noteImports(module string, aliases []*pyparse.Alias) {
	for _, alias := range aliases {
		for word := range strings.SplitSeq(module+"."+alias.Name, ".") {
			o.imported[word], o.wholeModules[word] = true, o.wholeModules[word] || module == ""
		}
		if alias.Asname != "" {
			o.aliases[alias.Asname] = alias.Name
		}
	}
}

func (o *outline) note(d *definition, node pyparse.Node) {
	alters := func(e pyparse.Expr) {
		if name, ok := e.(*pyparse.Name); ok && !slices.Contains(d.changes, change{name: name.ID}) {
			d.changes = append(d.changes, change{name: name.ID})
		}
	}
	rebinds := func(names []string) {
		for _, name := range names {
			d.changes = append(d.changes, change{name, true})
		}
	}
	switch n := node.(type) {
	case *pyparse.Name:
		d.mention(n.ID)
	case *pyparse.Attribute:
		if d.mention(n.Attr); n.Ctx != pyparse.Load {
			alters(n.Value)
			o.setByMethod[n.Attr] = o.setByMethod[n.Attr] || !isConstructor(d.name) && n != o.moved
			o.movedByMethod[n.Attr] = o.movedByMethod[n.Attr] || n == o.moved
			if owner := lastName(n.Value); d != o.top && (o.imported[owner] || o.aliases[owner] != "") {
				dotted := cmp.Or(o.aliases[owner], owner)
				o.patches = append(o.patches, [2]string{dotted[strings.LastIndexByte(dotted, '.')+1:], n.Attr})
			}
		}
		if n.Attr == "grid" && strings.HasSuffix(lastName(n.Value), "cuda") {
			d.readsThread = true
		}
	case *pyparse.Subscript:
		if n.Ctx != pyparse.Load {
			alters(n.Value)
			o.noteNamespaceEdit(d, n.Value)
		}
	case *pyparse.Call:
		if looksLikeLaunch(n) {
			d.sites = append(d.sites, n)
		}
		callee := lastName(n.Func)
		// A test that compiles a function and launches nothing only inspects it.
		if !strings.HasPrefix(d.name, "test") {
			d.mention(callee)
		}
		d.mentions[callee] = true
		d.copies = d.copies || mayMisuseMemory(n)
		if callee == "grid" && len(n.Args) == 1 {
			if c, ok := n.Args[0].(*pyparse.Constant); ok {
				rank, _ := c.Value.(int64)
				d.gridRank = int(rank)
			}
		}
		if method, ok := n.Func.(*pyparse.Attribute); ok && method.Attr == "apply" {
			d.mentions[lastName(method.Value)] = true // a torch function
		}
		if method, ok := n.Func.(*pyparse.Attribute); ok && hasWord("append extend insert pop update add clear setdefault remove fill", method.Attr) {
			alters(method.Value)
			o.noteNamespaceEdit(d, method.Value)
		}
		if target := spawned(n); target != nil {
			d.mentions[lastName(target)] = true
		}
		if callee == "setattr" {
			o.noteNamespaceEdit(d, n)
		}
	case *pyparse.Assign:
		o.moved = movedAttribute(n)
		if _, isCall := n.Value.(*pyparse.Call); isCall && d == o.top && lastName(n.Targets[0]) != "" {
			o.results = append(o.results, lastName(n.Targets[0]))
		}
	case *pyparse.Global:
		rebinds(n.Names)
	case *pyparse.Nonlocal:
		rebinds(n.Names)
	case *pyparse.Return:
		c, isConstant := n.Value.(*pyparse.Constant)
		d.returnsValue = d.returnsValue || n.Value != nil && !(isConstant && c.Value == nil)
	case *pyparse.Yield, *pyparse.YieldFrom:
		d.isGenerator = true
	}
}

func (d *definition) isLaunchable(decorator pyparse.Expr) bool {
	if c, ok := decorator.(*pyparse.Call); ok {
		if strings.HasSuffix(lastName(c.Func), "vectorize") {
			return true
		}
		decorator = c.Func
	}
	return d.readsThread && !d.returnsValue && lastName(decorator) == "jit"
}

// mayMisuseMemory reports whether a call copies into an array, or frees one.
func mayMisuseMemory(c *pyparse.Call) bool {
	switch lastName(c.Func) {
	case "copy_to_host", "copy_to_device":
		return len(c.Args) > 0 || slices.ContainsFunc(c.Keywords, func(k *pyparse.Keyword) bool { return k.Arg == "ary" })
	case "to_device":
		return slices.ContainsFunc(c.Keywords, func(k *pyparse.Keyword) bool { return k.Arg == "to" })
	case "close", "reset", "free":
		method, ok := c.Func.(*pyparse.Attribute)
		if !ok {
			return false
		}
		owner := method.Value
		if inner, ok := owner.(*pyparse.Call); ok {
			owner = inner.Func
		}
		return hasWord("cuda device dev gpu ctx context get_current_device current_context gpu_data", lastName(owner))
	}
	return false
}

// movedAttribute returns the target of `self.a = cuda.to_device(self.a)` and its
// like, which keep the shape, and nil for any other assignment.
func movedAttribute(s *pyparse.Assign) *pyparse.Attribute {
	target, isAttribute := s.Targets[0].(*pyparse.Attribute)
	call, isCall := s.Value.(*pyparse.Call)
	if !isAttribute || !isCall || len(s.Targets) > 1 {
		return nil
	}
	var source pyparse.Expr
	if method, ok := call.Func.(*pyparse.Attribute); ok && len(call.Args) == 0 && hasWord("copy_to_host get copy", method.Attr) {
		source = method.Value
	} else if len(call.Args) == 1 && len(call.Keywords) == 0 && hasWord("to_device asarray asnumpy ascontiguousarray", lastName(call.Func)) {
		source = call.Args[0]
	}
	if from, ok := source.(*pyparse.Attribute); ok && from.Attr == target.Attr && lastName(from.Value) == lastName(target.Value) {
		return target
	}
	return nil
}

func isConstructor(name string) bool {
	return hasWord("__init__ __post_init__ setUp setUpClass setup_method", name)
}

func (d *definition) mention(name string) {
	if _, known := d.mentions[name]; known {
		return
	}
	d.mentions[name] = false
	switch name {
	case "threadIdx", "blockIdx", "syncthreads":
		d.readsThread = true
	case "jit", "vectorize", "guvectorize":
		d.makesKernels = true
	default:
		d.usesCUDA = d.usesCUDA || strings.HasSuffix(name, "cuda")
	}
}

func lastName(e pyparse.Expr) string {
	switch e := e.(type) {
	case *pyparse.Name:
		return e.ID
	case *pyparse.Attribute:
		return e.Attr
	}
	return ""
}

// outerReads returns the variables that a function reads and does not bind.
func outerReads(function pyparse.Node) []*read {
	var root read
	local, outer := map[string]bool{}, map[string]bool{}
	var path func(e pyparse.Expr) *read
	path = func(e pyparse.Expr) *read {
		switch e := e.(type) {
		case *pyparse.Name:
			local[e.ID] = local[e.ID] || e.Ctx != pyparse.Load
			return root.child(e.ID)
		case *pyparse.Attribute:
			if owner := path(e.Value); owner != nil {
				return owner.child(e.Attr)
			}
		}
		return nil
	}
	var visit func(node pyparse.Node) bool
	visit = func(node pyparse.Node) bool {
		switch n := node.(type) {
		case *pyparse.FunctionDef:
			if node != function {
				local[n.Name] = true
				return true
			}
			pyparse.Inspect(n.Args, visit)
			for _, s := range n.Body {
				pyparse.Inspect(s, visit)
			}
			return false
		case *pyparse.Arg:
			local[n.Arg] = local[n.Arg] || isParameterOf(function, n)
			return false
		case *pyparse.Global:
			for _, name := range n.Names {
				outer[name] = true
			}
		case pyparse.Expr:
			return path(n) == nil
		}
		return true
	}
	pyparse.Inspect(function, visit)
	return slices.DeleteFunc(root.attrs, func(r *read) bool { return local[r.name] && !outer[r.name] })
}

func isParameterOf(function pyparse.Node, arg *pyparse.Arg) bool {
	if def, ok := function.(*pyparse.FunctionDef); ok {
		return arg.Pos() < def.Body[0].Pos()
	}
	return arg.Pos() < function.(*pyparse.Lambda).Body.Pos()
}

func (r *read) child(name string) *read {
	for _, attr := range r.attrs {
		if attr.name == name {
			return attr
		}
	}
	r.attrs = append(r.attrs, &read{name: name})
	return r.attrs[len(r.attrs)-1]
}
