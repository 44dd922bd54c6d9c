package names

import "strings"

// Definers returns the modules of from's project whose text has a def of the
// given name, or nil if more than limit files do.
func (p *Project) Definers(from *Module, name string, limit int) []*Module {
	top := p.rootOf(from.dir)
	return p.definers.get(top.dir+"\x00"+name, func() []*Module {
		var files []*source
		for _, s := range p.listing(top) {
			if text := p.text(s, nil); len(text) <= maxSearchBytes && strings.Contains(text, "def "+name+"(") {
				if files = append(files, s); len(files) > limit {
					return nil
				}
			}
		}
		var modules []*Module
		for _, s := range files {
			p.parse(s, nil)
			modules = append(modules, s.modules...)
		}
		return modules
	})
}
