package lower

import (
	"cmp"
	"strings"

	"kcheck/pyparse"
)

// An importedName is a variable that an import statement binds.
type importedName struct{ local, path string }

func importedBy(stmt pyparse.Node) (names []importedName) {
	switch s := stmt.(type) {
	case *pyparse.Import:
		for _, alias := range s.Names {
			name := importedName{alias.Asname, alias.Name}
			if name.local == "" {
				root, _, _ := strings.Cut(alias.Name, ".")
				name = importedName{root, root}
			}
			names = append(names, name)
		}
	case *pyparse.ImportFrom:
		for _, alias := range s.Names {
			names = append(names, importedName{cmp.Or(alias.Asname, alias.Name), strings.Repeat(".", s.Level) + s.Module + "." + alias.Name})
		}
	}
	return names
}

// importStmt binds names as Numba's simulator does, where an import is the
// usual way into the debugger. The import itself touches no device memory.
func (l *lowerer) importStmt(s pyparse.Stmt) {
	for _, name := range importedBy(s) {
		var v value = unknownAt(s, "`%s`, imported inside a kernel", name.local)
		if isLibrary(name.path) {
			v = externalValue(name.path)
		}
		l.setSlot(l.frame.slots[name.local], v)
	}
}
