package rules

import (
	"fmt"
	"strconv"
	"strings"

	"kcheck/internal/model"
)

const maxQuoteRunes = 72

// abbreviate puts source text on one line of bounded length.
func abbreviate(text string) string {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, "\\\n", " ")), " ")
	if runes := []rune(text); len(runes) > maxQuoteRunes {
		return string(runes[:maxQuoteRunes-3]) + "..."
	}
	return text
}

// list joins items as in "a, b and c".
func list(items []string) string {
	last := len(items) - 1
	if last <= 0 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func join(numbers []int64, separator string) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.FormatInt(n, 10)
	}
	return strings.Join(texts, separator)
}

// tuple writes numbers as Python does.
func tuple(numbers []int64) string {
	if len(numbers) == 1 {
		return fmt.Sprintf("(%d,)", numbers[0])
	}
	return "(" + join(numbers, ", ") + ")"
}

// count writes n with thousands separated, and the noun in the right number.
func count(n int64, noun string) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		noun += "s"
	}
	return digits + " " + noun
}

// launchRank returns how many axes of a launch are worth showing.
func launchRank(grid, block model.Dim3) int {
	rank := 3
	for rank > 1 && grid[rank-1]*block[rank-1] == 1 {
		rank--
	}
	return rank
}

func blocksOf(grid, block model.Dim3) string {
	rank := launchRank(grid, block)
	if rank == 1 {
		return count(grid[0], "block") + " of " + count(block[0], "thread")
	}
	return join(grid[:rank], "x") + " blocks of " + join(block[:rank], "x")
}

// nameThread names a thread of a run.
func nameThread(t model.Thread, run *model.Run) string {
	rank := launchRank(run.Grid, run.Block)
	if rank == 1 {
		return fmt.Sprintf("block %d, thread %d", t.Block[0], t.Thread[0])
	}
	return fmt.Sprintf("block %s, thread %s", tuple(t.Block[:rank]), tuple(t.Thread[:rank]))
}

// element writes the witness's element as a subscript.
func element(w *model.Witness) string { return w.Array + "[" + join(w.Index, ", ") + "]" }

var verbs = [...]struct{ present, past string }{
	model.Read:   {"reads", "read"},
	model.Write:  {"writes", "written"},
	model.Update: {"updates", "updated"},
}
