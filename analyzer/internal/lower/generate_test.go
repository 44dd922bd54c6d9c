package lower

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var seeds = flag.Uint64("seeds", 50, "how many programs to generate")

// TestGeneratedPrograms exercises joins: variables that hold numbers of
// changing type, tuples and arrays, across branches, loops, jumps and calls.
func TestGeneratedPrograms(t *testing.T) {
	for seed := range *seeds {
		source := generateProgram(seed)
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { compareWithGPython(t, parseFixture(t, source), 1, 1) }) {
			t.Fatal(source)
		}
	}
}

// A programGenerator writes functions over the integers x, y and k, the number
// f, the pair p, and the arrays r and s of five elements.
type programGenerator struct {
	*rand.Rand
	strings.Builder
	functions int // defined so far
	loops     int // written so far
}

func generateProgram(seed uint64) string {
	g := &programGenerator{Rand: rand.New(rand.NewPCG(seed, 0))}
	const locals = " k = f = 0\n p = y, 2\n"
	for ; g.functions < 2; g.functions++ {
		fmt.Fprintf(g, "def f%d(x, y, r, s):\n%s", g.functions, locals)
		g.block(1, false, "return "+g.pick("x, k", "p", "k, 1"))
		g.WriteString(" return y + int(f), p[0]\n")
	}
	g.WriteString("@cuda.jit\ndef main(r: 'int64[5]', s: 'int64[5]', out: 'int64[6]'):\n x, y = r[1], s[2]\n" + locals)
	for range 3 {
		g.block(1, false, "out[0] += 1")
	}
	g.WriteString(" for n, v in enumerate((x, y, k, int(f * 2), p[0], p[1])):\n  out[n] = v\n")
	return g.String()
}

func (g *programGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// expand replaces each E in a template by an integer, each C by a test, and
// each @ by a pair.
func (g *programGenerator) expand(template string, depth int) string {
	var out strings.Builder
	for _, c := range template {
		switch {
		case c == 'E' && (depth <= 0 || g.IntN(3) == 0):
			out.WriteString(g.pick("x", "y", "k", "int(f)", "p[0]", "p[1]", "3", "0"))
		case c == 'E':
			out.WriteString(g.expand(g.pick("(E + E)", "(E - E)", "(E * E % 11)", "r[E % 5]", "s[E % 5]", "(E if C else E)",
				"(E or E)", "min(E, E)", "p[E % 2]", "@[1]"), depth-1))
		case c == 'C' && depth > 0 && g.IntN(3) == 0:
			out.WriteString(g.expand(g.pick("(C and C)", "(C or C)", "(not C)"), depth-1))
		case c == 'C':
			out.WriteString(g.expand(g.pick("E < E", "E % 2 == 0", "E <= E < E"), depth-1))
		case c == '@' && g.functions == 0:
			out.WriteString("(y, x)")
		case c == '@':
			out.WriteString(g.expand(fmt.Sprintf("f%d(E %% 50, E %% 50, s, r)", g.IntN(g.functions)), depth-1))
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

func (g *programGenerator) block(depth int, inLoop bool, exit string) {
	indent := strings.Repeat(" ", depth)
	line := func(template string) { g.WriteString(indent + g.expand(template, 2) + "\n") }
	for range 1 + g.IntN(3) {
		switch kind := g.IntN(10); {
		case depth > 3 || kind > 4:
			line(g.pick("x = E % 50", "y = E % 50", "x = 4", "x, y = y, E % 50", "k = x = E % 7", "f = E % 9 + 0.5", "f += 1", "f = y",
				"p = p[1], E % 50", "p = 1, 2", "x, y = p", "p = @", "r, s = s, r", "r = s if C else r", "r[E % 5] = E % 50", "s[E % 5] += E % 3"))
		case kind == 0 && inLoop && g.IntN(4) > 0:
			line("if C: " + g.pick("break", "continue"))
		case kind == 0:
			line("if C and C: " + exit)
		case kind == 1:
			line(g.pick("for k in range(E % 4):", "for x in range(E % 5, 0, -2):", "for y in p:", "for k, x in enumerate(r):"))
			g.block(depth+1, true, exit)
			g.orelse(depth, inLoop, exit)
		case kind == 2:
			g.loops++
			line(fmt.Sprintf("w%d = 0", g.loops))
			line(fmt.Sprintf("while w%d < 3 and C:\n%s w%[1]d += 1", g.loops, indent))
			g.block(depth+1, true, exit)
			g.orelse(depth, inLoop, exit)
		default:
			line("if C:")
			g.block(depth+1, inLoop, exit)
			g.orelse(depth, inLoop, exit)
		}
	}
}

func (g *programGenerator) orelse(depth int, inLoop bool, exit string) {
	if g.IntN(2) == 0 {
		g.WriteString(strings.Repeat(" ", depth) + "else:\n")
		g.block(depth+1, inLoop, exit)
	}
}
