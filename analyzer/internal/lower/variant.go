package lower

import (
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// maxDecisions bounds the conditions on which one kernel is split. A function
// that needs a further one is unknown.
const maxDecisions = 4

// A variant settles which function each [model.Choice] of a kernel stands for.
type variant struct {
	conds   []ir.Expr // in the order met
	fails   []bool    // parallel to conds, once all have been met
	guessed bool      // some choice was
}

func (v *variant) pick(c *model.Choice) model.Value {
	v.guessed = v.guessed || c.Guessed
	i := slices.Index(v.conds, c.Cond)
	if i < 0 {
		if i = len(v.conds); i == maxDecisions {
			return model.Unknown{}
		}
		v.conds = append(v.conds, c.Cond)
	}
	if i == len(v.fails) {
		v.fails = append(v.fails, false)
	}
	if v.fails[i] {
		return c.No
	}
	return c.Yes
}

// facts returns what holds where the kernel is this variant.
func (v *variant) facts() []ir.Expr {
	facts := slices.Clone(v.conds)
	for i := range facts {
		if v.fails[i] {
			facts[i] = not(facts[i])
		}
	}
	return facts
}

// variants yields every way to settle the choices that the loop's body meets.
// If it meets none, there is one way.
func variants(yield func(*variant) bool) {
	for v := (&variant{}); yield(v); {
		last := len(v.fails) - 1
		for last >= 0 && v.fails[last] {
			last--
		}
		if last < 0 {
			return
		}
		v = &variant{fails: append(v.fails[:last:last], true)}
	}
}
