package fix

import (
	"strings"
	"testing"
)

func TestDiffQuotesNames(t *testing.T) {
	change := Change{Before: []byte("a\nb\n"), After: []byte("a\nc\n")}
	for name, want := range map[string]string{
		"lib/plain.py": `lib/plain.py`,
		"my kernel.py": `"my kernel.py"`,
		"a\nb\t\".py":  `"a\nb\t\".py"`,
		"e\x1b[31mé":   `"e\033[31m\303\251"`,
	} {
		if diff := change.Diff(name); !strings.HasPrefix(diff, "--- "+want+"\n+++ "+want+"\n@@") {
			t.Errorf("%q gives\n%s", name, diff)
		}
	}
}
