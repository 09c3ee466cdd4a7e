package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Markdown here is for a comment on a pull request. Whatever a site, a node or a user wrote
// goes through code or codeBlock, where nothing is markup and nobody is mentioned.

const (
	// maxComment is in bytes. GitHub takes 65,536 characters, and a pipeline may add a line of its own.
	maxComment = 65_000
	// maxNamed is how many nodes, or ranges of them, a list in a comment names.
	maxNamed = 40
)

// comment is a summary, which is always whole, and sections, which are shortened to fit.
type comment struct {
	summary  []string // paragraphs
	sections []section
	whole    string // the command that shows everything
}

// A brevity limits each remark.
type brevity struct{ lines, columns int }

// markdown shortens all remarks alike before it leaves any out, so that one huge diff hides no other change.
func (c comment) markdown() []byte {
	const reserved = 500 // for the note that says what was cut
	head := strings.Join(c.summary, "\n\n") + "\n"
	var body string
	var omitted int
	for i, b := range []brevity{{math.MaxInt, math.MaxInt}, {400, 1000}, {100, 400}, {30, 200}, {8, 200}, {1, 200}} {
		if body, omitted = c.body(b, maxComment-reserved-len(head)); omitted == 0 && i == 0 {
			return []byte(head + body)
		} else if omitted == 0 {
			break
		}
	}
	note := "This comment is shortened to fit."
	if omitted > 0 {
		note = fmt.Sprintf("This comment is shortened to fit, and leaves out %s.", Count(omitted, "item"))
	}
	return fmt.Appendf(nil, "%s\n**%s** To see everything: %s\n%s", head, note, code(c.whole), body)
}

// body returns as many remarks as fit in room bytes, and the number of the rest.
func (c comment) body(b brevity, room int) (text string, omitted int) {
	var body strings.Builder
	for _, s := range c.sections {
		if omitted > 0 {
			omitted += len(s.remarks)
			continue
		}
		heading := "\n" + nodeList(Count(len(s.nodes), "node"), s.nodes) + "\n\n"
		var block strings.Builder
		for i, remark := range s.remarks {
			lines := b.shorten(remark)
			if body.Len()+len(heading)+block.Len()+len(lines)+blockOverhead > room {
				omitted = len(s.remarks) - i
				break
			}
			block.WriteString(lines)
		}
		if block.Len() > 0 {
			body.WriteString(heading + codeBlock("diff", block.String()) + "\n")
		}
	}
	return body.String(), omitted
}

// shorten returns lines as the content of a code block.
func (b brevity) shorten(lines []styled.Line) string {
	var text strings.Builder
	for _, line := range lines[:min(len(lines), b.lines)] {
		if line.Width() > b.columns {
			line = line.Fit(b.columns)
		}
		text.WriteString(diffLine(line) + "\n")
	}
	if len(lines) > b.lines && b.lines > 1 {
		fmt.Fprintf(&text, "    … and %s\n", Count(len(lines)-b.lines, "more line"))
	}
	return text.String()
}

// diffLine moves the sign of an added or removed line to the margin, where a renderer colours by it.
func diffLine(line styled.Line) string {
	text := line.String()
	trimmed := strings.TrimLeft(text, " ")
	switch lead := line.Lead(); {
	case lead == styled.Green && strings.HasPrefix(trimmed, "+"), lead == styled.Red && strings.HasPrefix(trimmed, "-"):
		return trimmed[:1] + text[:len(text)-len(trimmed)] + trimmed[1:]
	case strings.HasPrefix(trimmed, "```"):
		return "    " + text // Indented this far it cannot end its block, however long it is.
	}
	return text
}

const (
	maxFence      = 40
	blockOverhead = 2*maxFence + len("diff\n\n")
)

// fence returns more backticks than text has in a row, up to maxFence.
func fence(text string, least int) string {
	ticks := strings.Repeat("`", least)
	for len(ticks) < maxFence && strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}

// codeBlock takes lines from [brevity.shorten].
func codeBlock(language, lines string) string {
	ticks := fence(lines, 3)
	return ticks + language + "\n" + lines + ticks
}

// code returns text as a short code span.
func code(text string) string {
	const maxColumns = 260 // The longest name of a node fits.
	text = styled.Plain.Text(strings.ReplaceAll(text, strings.Repeat("`", maxFence), "…")).Fit(maxColumns).String()
	if ticks := fence(text, 1); len(ticks) > 1 {
		return ticks + " " + text + " " + ticks
	}
	return "`" + text + "`"
}

func nodeList(label string, nodes []string) string {
	var names []string
	ranges, left := fold(nodes), len(nodes)
	for _, r := range ranges[:min(len(ranges), maxNamed)] {
		names, left = append(names, code(r.text)), left-r.count
	}
	text := "**" + label + ":** " + strings.Join(names, ", ")
	if left > 0 {
		text += fmt.Sprintf(" and %d more", left)
	}
	return text
}

// Plan is what a finished plan found.
type Plan struct {
	Run               *suilv1.Run
	Changes, Failures *Grouping
	// These are the nodes that it does not speak for.
	AlsoAffected, Skipped, Untried []string
}

// Markdown returns the plan as a comment. apply is the command that applies it, or "".
func (p Plan) Markdown(apply string) []byte {
	run := p.Run
	title := "Plan"
	if run.GetState() != suilv1.RunState_RUN_STATE_SUCCEEDED {
		title += " " + Words(run.GetState())
	}
	c := comment{
		summary:  []string{"### " + title + ": " + allCounts(run).String(), planFacts(run)},
		sections: slices.Concat(p.Failures.sections(), p.Changes.sections()),
		whole:    "suilctl runs show " + ShortRun(run.GetId()),
	}
	if said := append(styled.Plain.Block(run.GetMessage()), Problems(run.GetProblems())...); len(said) > 0 {
		c.summary = append(c.summary, codeBlock("text", brevity{lines: 20, columns: 200}.shorten(said)))
	}
	list := func(label string, nodes []string) {
		if len(nodes) > 0 {
			c.summary = append(c.summary, nodeList(label, nodes))
		}
	}
	list("Not targeted, but this revision also changes", p.AlsoAffected)
	list("Skipped", p.Skipped)
	list("Never tried", p.Untried)
	if a := run.GetApproval(); a.GetMissing() > 0 {
		c.summary = append(c.summary, "It needs "+Count(a.GetMissing(), "approval")+": "+code("suilctl approve "+ShortRun(run.GetId())))
	}
	if apply != "" {
		c.summary = append(c.summary, "To apply exactly this: "+code(apply))
	}
	return c.markdown()
}

func planFacts(run *suilv1.Run) string {
	text := "Run " + code(ShortRun(run.GetId())) + ", revision " + code(ShortHash(run.GetRevision()))
	if run.GetCommit() != "" {
		text += ", commit " + code(ShortHash(run.GetCommit()))
	}
	if run.GetEnvironment() != "" {
		text += ", environment " + code(run.GetEnvironment())
	}
	if len(run.GetModules()) > 0 {
		text += ", only " + code(strings.Join(run.GetModules(), ", "))
	}
	return text + "."
}
