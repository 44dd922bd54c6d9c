package explain

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func mustExplain(t *testing.T, term string) *Explanation {
	t.Helper()
	e, err := ofTerm(term)
	if err != nil {
		t.Fatalf("%s: %v", term, err)
	}
	return e
}

func TestExplainedCodes(t *testing.T) {
	sticky := []int{214, 700, 702, 710, 714, 715, 716, 717, 718, 719}
	others := []int{0, 1, 2, 3, 9, 34, 35, 46, 100, 101, 200, 201, 209, 216, 218, 221, 222, 400, 500, 600, 701, 709, 720, 803, 999}
	for _, number := range slices.Concat(sticky, others) {
		c := byNumber(number)
		for _, term := range []string{strconv.Itoa(number), c.name(), c.runtimeName(), strings.ToLower(c.name()), c.message} {
			e := mustExplain(t, term)
			if *e.Code != number || !e.Known || e.Sticky != slices.Contains(sticky, number) || len(e.Causes) == 0 || len(e.Next) == 0 {
				t.Errorf("%q, error %d: got %+v", term, number, e)
			}
		}
	}
}

func TestOldNumbers(t *testing.T) {
	for old, today := range map[int]int{
		4: 719, 6: 702, 7: 701, 10: 101, 11: 1, 30: 999, 33: 400, 38: 100, 39: 214, 47: 200, 48: 209, 54: 216,
		59: 710, 72: 714, 73: 715, 74: 716, 75: 717, 76: 718, 77: 700, 78: 218, 81: 221, 82: 720,
	} {
		if e := mustExplain(t, strconv.Itoa(old)); *e.Code != today {
			t.Errorf("%d: got %d, want %d", old, *e.Code, today)
		}
	}
}

func TestWording(t *testing.T) {
	for term, phrases := range map[string][]string{
		"77":                    {"old CUDA runtimes gave to today's error 700"},
		"4":                     {"CUDA_ERROR_LAUNCH_FAILED", "4 is CUDA_ERROR_DEINITIALIZED instead"},
		"34":                    {"CUDA_ERROR_STUB_LIBRARY", "today's error 600"},
		"801":                   {"CUDA_ERROR_NOT_SUPPORTED", "not known"},
		"cudaErrorNotSupported": {"CUDA error 801", "not known"},
		"cudaErrorBrandNew":     {"cudaErrorBrandNew", "not known"},
		"31337":                 {"CUDA error 31337", "not known"},
		"700":                   {"context is now dead", "asynchronously", "cuda.synchronize()"},
		"702":                   {"watchdog", "KC404"},
		"719":                   {"only large inputs", "KC404"},
		"1":                     {"not sticky", "KC203"},
		"UNKNOWN_CUDA_ERROR":    {"not error 999", "assumed here"},
		"CudaAPIError: Call to cuLinkAddData results in UNKNOWN_CUDA_ERROR": {"does not give the error's number", "`cuLinkAddData` runs no kernel", "kcheck doctor"},
		"[700] Call to cuMemcpyDtoH results in UNKNOWN_CUDA_ERROR":          {"`cuMemcpyDtoH` is only the first to notice", "no name for error 700"},
	} {
		text := strings.Join(strings.Fields(mustExplain(t, term).Text()), " ")
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				t.Errorf("%s: no %q in %s", term, phrase, text)
			}
		}
	}
}

func TestFailingCallOrdersTheCauses(t *testing.T) {
	for _, test := range []struct {
		number      int
		call, first string
	}{
		{999, "cuLinkAddData", "JIT cache"},
		{999, "cuInit", "suspend"},
		{999, "cuMemcpyDtoH", "earlier kernel"},
		{1, "cuLaunchKernel", "KC203"},
		{1, "cuMemcpyHtoD", "KC401"},
		{2, "cuDevicePrimaryCtxRetain", "Another process"},
	} {
		if got := describe(byNumber(test.number), test.call).Causes[0]; !strings.Contains(got, test.first) {
			t.Errorf("%d at %s: the first cause is %q, want one with %q", test.number, test.call, got, test.first)
		}
	}
}

func TestCodesAreDistinct(t *testing.T) {
	for _, c := range slices.Concat(kernelCodes, programCodes, machineCodes, namedCodes) {
		if byNumber(c.number).name() != c.name() || byName(c.name()).number != c.number {
			t.Errorf("%s (%d) is shadowed", c.name(), c.number)
		}
	}
}

func TestCausesNameRealRules(t *testing.T) {
	for _, c := range slices.Concat(kernelCodes, programCodes, machineCodes) {
		for _, rule := range describe(&c, "").Rules {
			if FindRule(rule) == nil {
				t.Errorf("error %d names %s, which is no rule", c.number, rule)
			}
		}
	}
}

func TestRuleListNamesEveryRule(t *testing.T) {
	list := RuleList()
	for _, rule := range Rules() {
		if !strings.Contains(list, rule.Code+"  "+rule.Name) {
			t.Errorf("%s is missing from\n%s", rule.Code, list)
		}
	}
}
