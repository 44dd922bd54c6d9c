// Package lower turns kernel definitions into typed IR.
package lower

import (
	"go/token"

	"kcheck/internal/model"
	"kcheck/pyparse"
)

// A Source finds the parsed file that holds a position.
type Source interface {
	File(pos token.Pos) *pyparse.File
}

// Instances lowers k once for each choice of captured values and argument
// types that its launches make, and binds each launch to its instance.
func Instances(src Source, k *model.Kernel, launches []*model.Launch) []*model.Instance {
	return nil
}
