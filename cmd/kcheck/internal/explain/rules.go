package explain

import (
	"fmt"
	"strings"

	"kcheck/rules"
)

// FindRule returns the rule with this code or name, in any case, or nil.
func FindRule(term string) *rules.Rule {
	for _, rule := range rules.All() {
		if strings.EqualFold(term, rule.Code) || strings.EqualFold(term, rule.Name) {
			return rule
		}
	}
	return nil
}

// RuleText returns a rule's documentation for a terminal.
func RuleText(rule *rules.Rule) string {
	text := fmt.Sprintf("%s %s\n\n%s\n%s\n", rule.Code, rule.Name, wrap("", rule.Summary), strings.TrimSpace(rule.Doc))
	return text + example("Reported", rule.Bad) + example("Mended", rule.Good)
}

func example(title, program string) string {
	if program == "" {
		return ""
	}
	text := "\n" + title + ":\n\n"
	for line := range strings.SplitSeq(strings.Trim(program, "\n"), "\n") {
		text += strings.TrimRight("    "+line, " ") + "\n"
	}
	return text
}

// RuleList returns each rule's code, name and summary.
func RuleList() string {
	width := 0
	for _, rule := range rules.All() {
		width = max(width, len(rule.Name))
	}
	var page strings.Builder
	for _, rule := range rules.All() {
		page.WriteString(wrap(fmt.Sprintf("%s  %-*s  ", rule.Code, width, rule.Name), rule.Summary))
	}
	return page.String()
}
