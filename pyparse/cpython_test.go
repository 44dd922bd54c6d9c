package pyparse

import (
	"bufio"
	"flag"
	"fmt"
	"go/token"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	folders   = flag.String("folders", "", "compare with CPython over these folders, separated as in PATH, and not over its standard library")
	mutations = flag.Int("mutations", 20_000, "how many mutated snippets to compare with CPython")
)

func python(t *testing.T, args ...string) *exec.Cmd {
	path := os.Getenv("KCHECK_PYTHON")
	if path == "" {
		t.Skip("KCHECK_PYTHON does not name a CPython 3.14")
	}
	cmd := exec.Command(path, append([]string{"-I"}, args...)...)
	cmd.Stderr = os.Stderr
	return cmd
}

// An oracle is a running testdata/dump_ast.py.
type oracle struct {
	*testing.T
	questions io.Writer
	answers   *bufio.Reader

	accepted, refused, nodes int // where the two parsers agree
	ipython                  int // accepted only by pyparse, and holding IPython's syntax
	disagreed                int
}

func (o *oracle) disagree(format string, args ...any) {
	o.disagreed++
	o.Errorf(format, args...)
}

func startOracle(t *testing.T) *oracle {
	cmd := python(t, filepath.Join("testdata", "dump_ast.py"))
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	o := &oracle{T: t, questions: stdin, answers: bufio.NewReader(stdout)}
	t.Cleanup(func() {
		check(t, stdin.Close())
		check(t, cmd.Wait())
		t.Logf("agreed on %d trees of %d nodes and on %d refusals; %d more are IPython", o.accepted, o.nodes, o.refused, o.ipython)
	})
	return o
}

var ipythonSyntax = regexp.MustCompile(`(?m)^[\s\\]*[%!?]|=[\s\\]*[%!]|\?\s*(#.*)?$`)

// compare checks that both parsers refuse source, or that both give one tree.
func (o *oracle) compare(name string, source []byte) {
	_, err := fmt.Fprintf(o.questions, "%d\n%s", len(source), source)
	check(o, err)
	got, nodes := "error", 0
	f, parseErr := Parse(token.NewFileSet(), "oracle.py", source)
	if parseErr == nil {
		got, nodes = dump(f)
	}
	var size int
	_, err = fmt.Fscanln(o.answers, &size)
	check(o, err)
	answer := make([]byte, size)
	_, err = io.ReadFull(o.answers, answer)
	check(o, err)

	switch want := string(answer); {
	case got == want && parseErr != nil:
		o.refused++
	case got == want:
		o.accepted++
		o.nodes += nodes
	case parseErr != nil:
		o.disagree("%q: only CPython accepts it: %v", name, parseErr)
	case want == "error" && ipythonSyntax.Match(source):
		o.ipython++
	case want == "error":
		o.disagree("%q: only CPython refuses it", name)
	default:
		i := 0
		for i < min(len(got), len(want)) && got[i] == want[i] {
			i++
		}
		i = max(i-80, 0)
		o.disagree("%q: the trees differ\n got %.160s\nwant %.160s", name, got[i:], want[i:])
	}
}

func TestCPythonStandardLibrary(t *testing.T) {
	o := startOracle(t)
	roots := filepath.SplitList(*folders)
	if len(roots) == 0 {
		stdlib, err := python(t, "-c", "import sysconfig; print(sysconfig.get_path('stdlib'))").Output()
		check(t, err)
		roots = []string{strings.TrimSpace(string(stdlib))}
	}
	eachScript(t, roots, o.compare)
	if o.accepted == 0 {
		t.Errorf("no Python files in %q", roots)
	}
}

func TestCPythonSnippets(t *testing.T) {
	o := startOracle(t)
	for _, source := range slices.Concat(snippets(t, "valid.txt"), snippets(t, "invalid.txt")) {
		o.compare(source, []byte(source))
	}
}

// TestCPythonMutations probes the edge of the grammar: it deletes, replaces and inserts tokens.
func TestCPythonMutations(t *testing.T) {
	o := startOracle(t)
	split := regexp.MustCompile(`(?s)\w+|\*\*|:=|->|.`)
	var sources [][]string
	var words []string
	for _, source := range snippets(t, "valid.txt") {
		// An unknown character name is not an error here; see namedRune.
		if !strings.Contains(source, `\N`) {
			sources = append(sources, split.FindAllString(source, -1))
			words = append(words, sources[len(sources)-1]...)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range *mutations {
		tokens := slices.Clone(sources[random.IntN(len(sources))])
		for range 1 + random.IntN(2) {
			i, word := random.IntN(len(tokens)), words[random.IntN(len(words))]
			tokens[i] = [...]string{"", word, word + tokens[i], word + " " + tokens[i]}[random.IntN(4)]
		}
		source := strings.Join(tokens, "")
		if o.compare(source, []byte(source)); o.disagreed >= 20 {
			return
		}
	}
}
