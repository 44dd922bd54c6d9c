package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/verify/internal/origin"
)

// conduct executes a trial, and records what it shows of its findings and launches.
func (s *Session) conduct(ctx context.Context, t *trial) {
	var bounds, coverage, ordering []*model.Finding
	for _, f := range t.findings {
		switch f.Witness.Kind {
		case model.OutOfRange, model.Wrapped:
			bounds = append(bounds, f)
		case model.Untouched:
			coverage = append(coverage, f)
		default:
			ordering = append(ordering, f)
		}
	}
	watched := s.findingsOf(t.kernel, model.OutOfRange, model.Wrapped)
	r := s.boundsRequest(t, watched)
	ordered := s.judgeOrdering(ctx, r, ordering)
	if len(bounds)+len(coverage)+len(t.launches) == 0 {
		return
	}

	if len(coverage) > 0 {
		r.watchCoverage(coverage[0].Witness)
	}
	s.machine.emitPTX(t.run, r.checks)
	var seen response
	// A search for races mixes their threads into the groups, and marks no coverage.
	if ordered != nil && len(watched)+len(coverage) == 0 && !s.machine.usesGPU(r) {
		seen = *ordered
	} else {
		seen = s.machine.execute(ctx, r)
	}
	if ctx.Err() != nil {
		return
	}
	for _, f := range bounds {
		f.Verify = s.judgeBounds(ctx, f.Witness, seen, slices.Index(watched, f))
	}
	for i, f := range coverage {
		covered := seen
		if i > 0 { // a run watches one array
			r.watchCoverage(f.Witness)
			covered = s.machine.execute(ctx, r)
		}
		f.Verify = s.judgeCoverage(f.Witness, covered)
	}
	for _, l := range t.launches {
		t.result = s.record(s.judgeLaunch(ctx, t, l, r, seen, watched), 1)
	}
	if seen.err == nil {
		t.buffers = seen.Buffers
	}
}

// boundsRequest asks for a run with one group of sites for each watched finding.
func (s *Session) boundsRequest(t *trial, watched []*model.Finding) request {
	r := request{run: t.run}
	r.cpu.KeepBuffers = t.keep
	// A barrier that threads miss can hang a GPU.
	r.onCPU = len(s.findingsOf(t.kernel, model.DivergentBarrier)) > 0

	if len(t.launches) > 0 {
		// The analysis has judged the wraps that follow from what it could see.
		r.checks.Wraps = s.originsOf(t.run.Kernel).AccidentalWraps(func(site ir.Span, from origin.Set) bool {
			return from&origin.Data != 0 || t.real && (from&origin.Argument != 0 || !s.decided[site])
		})
	}
	for _, f := range watched {
		r.checks.Groups = append(r.checks.Groups, f.Witness.Sites)
		if f.Witness.Kind == model.Wrapped && (f.Severity != model.Note || slices.Contains(t.findings, f)) {
			r.checks.Wraps = append(r.checks.Wraps, f.Witness.Sites...)
		}
	}
	return r
}

func (r *request) watchCoverage(w *model.Witness) {
	r.checks.Cover, r.checks.CoverIndex = w.Root, w.Index
}

// judgeLaunch says how a launch ended, and gives each of its faults a finding.
func (s *Session) judgeLaunch(ctx context.Context, t *trial, l launch, r request, seen response, watched []*model.Finding) model.LaunchRun {
	result := model.LaunchRun{
		Location: s.locateLaunch(l.Launch), Kernel: t.kernel.Name,
		Grid: l.run.Grid, Block: l.run.Block, Device: string(seen.device),
	}
	result.Status, result.Detail = s.obstacle(seen)
	if seen.err != nil {
		return result
	}

	r.run = l.run
	solid, doubtful := s.sortFaults(ctx, r, seen.Faults, l.sized)
	blamed := slices.Concat(s.witnessed(t), s.attribute(ctx, t, l, r, seen, solid, watched))
	unchecked := gap(l.run.Kernel)
	switch {
	case len(blamed) > 0:
		result.Status, result.Detail = model.Faulted, s.listFindings(blamed)
	case result.Status != "":
	case unchecked != nil:
		result.Status, result.Detail = model.Unsupported, s.describeStop(unchecked)
	case len(doubtful) > 0:
		hit := s.hits(l.run.Kernel, doubtful)[0]
		result.Status = model.Inconclusive
		result.Detail = fmt.Sprintf("line %d faults, but only on %s", hit.Line, describeMadeUp(l.run, doubtful[0].MadeUp))
	default:
		result.Status, result.Detail = model.Clean, sentences(s.caveat(l.run), prefixed("kcheck made up the shape of ", paramNames(l.run, l.sized)))
	}
	if seen.Inexact != nil && (result.Status == model.Clean || t.keep && result.Ran()) {
		result.Detail = sentences(result.Detail, "a stored value was not modelled, so the outputs may hold 0 for it, at "+s.describeStop(seen.Inexact))
	}
	return result
}

// witnessed returns the findings whose witness is this very launch. One that
// needs no chosen values may have other contents, which then do not matter.
func (s *Session) witnessed(t *trial) []*model.Finding {
	others := s.findingsOf(t.kernel, model.Untouched, model.DivergentBarrier, model.UnwrittenSlot, model.Race)
	others = slices.DeleteFunc(others, func(f *model.Finding) bool {
		return len(f.Witness.Chosen) > 0 || f.Witness.Run == nil || layoutOf(f.Witness.Run) != layoutOf(t.run)
	})
	return slices.DeleteFunc(slices.Concat(t.findings, others), func(f *model.Finding) bool {
		return f.Severity == model.Note || f.Verify != nil && f.Verify.Status != model.Confirmed
	})
}

// obstacle says what kept a run from its end. The status is empty if nothing did.
func (s *Session) obstacle(seen response) (model.Status, string) {
	_, late := errors.AsType[deadlineError](seen.err)
	_, tooLarge := errors.AsType[tooLargeError](seen.err)
	switch {
	case late, tooLarge:
		return model.Timeout, seen.err.Error()
	case seen.err != nil:
		return model.Unsupported, seen.err.Error()
	case seen.Unsupported != nil:
		return model.Unsupported, s.describeStop(seen.Unsupported)
	case seen.Timeout != nil:
		return model.Timeout, s.describeStop(seen.Timeout)
	}
	return "", ""
}

func (s *Session) describeStop(stop *model.Stop) string {
	reason := cmp.Or(stop.Reason, "a loop ran too long")
	if !stop.Site.Span.IsValid() {
		return reason
	}
	return fmt.Sprintf("line %d: %s", s.source.Locate(stop.Site.Span).Line, reason)
}

// caveat names the made-up values on which an index of a clean run may depend.
func (s *Session) caveat(run *model.Run) string {
	origins := s.originsOf(run.Kernel)
	dataMatters := false
	ir.Walk(run.Kernel.Body, func(stmt ir.Stmt) {
		if access := ir.Accessed(stmt); access != nil {
			dataMatters = dataMatters || origins.IndexedByData(access)
		}
	})
	if madeUp := allMadeUp(run); dataMatters && madeUp.Any() {
		return "an index comes from data, and this ran on " + describeMadeUp(run, madeUp)
	}
	return ""
}
