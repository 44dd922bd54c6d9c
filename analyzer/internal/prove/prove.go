// Package prove decides each access of a kernel.
package prove

import "kcheck/internal/model"

// A Result is what is known of one kernel, over all its instances.
type Result struct {
	Verdicts   []model.SiteVerdict
	Conditions []string // the contract
	model.Defects
}

// Kernel decides the instances of one kernel.
func Kernel(instances []*model.Instance) *Result { return &Result{} }
