// Package libm is the math library of the emitted PTX, which cannot count on
// the toolkit's libdevice.
//
// The functions are written in a small subset of Go, in the files named
// device_*.go. Tests run them as Go, and [Function] translates the same source
// to PTX. The subset has float64, int64, uint64 and bool variables; if, for and
// switch without a tag, break or continue; and calls without recursion, which
// are inlined. Both operands of && and || are evaluated.
//
// Results are within [Tolerance] of the true value. Narrower floats are
// computed in float64 and then rounded.
package libm

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"sync"
)

// Tolerance bounds the relative error of a float64 result that is not
// subnormal. For lgamma it is absolute where the result is below 1, and it is
// relative to lgamma(-x) for negative x.
const Tolerance = 2e-14

// Prefix starts the PTX name of every function.
const Prefix = "kcheck_"

//go:embed device_*.go primitives.go
var sources embed.FS

type library struct {
	info      *types.Info
	functions map[string]*ast.FuncDecl
}

// load panics on a mistake in the embedded source, which any test would show.
var load = sync.OnceValue(func() *library {
	lib := &library{
		info:      &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
		functions: map[string]*ast.FuncDecl{},
	}
	fset := token.NewFileSet()
	var files []*ast.File
	for _, entry := range must(sources.ReadDir(".")) {
		file := must(parser.ParseFile(fset, entry.Name(), must(sources.ReadFile(entry.Name())), parser.SkipObjectResolution))
		// Only the bodies of primitives use imports, and neither is translated.
		file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool {
			general, ok := decl.(*ast.GenDecl)
			return ok && general.Tok == token.IMPORT
		})
		for _, decl := range file.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok {
				lib.functions[function.Name.Name] = function
				if entry.Name() == "primitives.go" {
					function.Body = nil
				}
			}
		}
		files = append(files, file)
	}
	must(new(types.Config).Check("libm", fset, files, lib.info))
	return lib
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Function returns a self-contained PTX function, named Prefix+name, whose
// parameters and result are 64-bit registers. It reports whether there is one.
func Function(name string) (ptx string, ok bool) {
	lib := load()
	decl := lib.functions[name]
	if decl == nil || decl.Body == nil {
		return "", false
	}
	return translate(lib, decl), true
}
