package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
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

// markdown shortens all remarks alike before it leaves any out, so that one huge diff hides no other
// change. It then spends the room that is left on making them longer again, all by one step at a time.
func (c comment) markdown() []byte {
	const reserved = 500 // for the note that says what was cut
	head := strings.Join(c.summary, "\n\n") + "\n"
	blocks, omitted, room := c.briefest(maxComment - reserved - len(head))
	whole := omitted == 0
	if omitted == 0 {
		for _, b := range []brevity{{8, 200}, {30, 200}, {100, 400}, {400, 1000}, {math.MaxInt, math.MaxInt}} {
			room, whole = lengthen(blocks, b, room)
		}
	}
	text := []byte(head)
	if !whole {
		note := "This comment is shortened to fit"
		if omitted > 0 {
			note += ", and leaves out " + phrase.Count(omitted, "item")
		}
		text = fmt.Appendf(text, "\n**%s.** To see everything: %s\n", note, code(c.whole))
	}
	for _, b := range blocks {
		text = append(text, b.heading+codeBlock("diff", strings.Join(b.texts, ""))+"\n"...)
	}
	return text
}

// A block is a section as a comment shows it.
type block struct {
	heading string
	remarks [][]styled.Line
	texts   []string // of as many remarks as fit
}

// briefest returns the first line of as many remarks as fit in room bytes, the number of the rest, and the room that is left.
func (c comment) briefest(room int) (blocks []block, omitted, _ int) {
	for _, s := range c.sections {
		b := block{heading: "\n" + nodeList(phrase.Count(len(s.nodes), "node"), s.nodes) + "\n\n", remarks: s.remarks}
		overhead := len(b.heading) + blockOverhead
		for _, remark := range s.remarks {
			text := brevity{1, 200}.shorten(remark)
			if omitted > 0 || overhead+len(text) > room {
				omitted++
				continue
			}
			b.texts, room, overhead = append(b.texts, text), room-overhead-len(text), 0
		}
		if b.texts != nil {
			blocks = append(blocks, b)
		}
	}
	return blocks, omitted, room
}

// lengthen shows at a brevity each remark for which there is room. It returns the room that is left, and whether all had it.
func lengthen(blocks []block, to brevity, room int) (_ int, all bool) {
	all = true
	for _, b := range blocks {
		for i, old := range b.texts {
			if text := to.shorten(b.remarks[i]); len(text)-len(old) <= room {
				b.texts[i], room = text, room-len(text)+len(old)
			} else {
				all = false
			}
		}
	}
	return room, all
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
		fmt.Fprintf(&text, "    … and %s\n", phrase.Count(len(lines)-b.lines, "more line"))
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
	// NotLocal says that the plan is of the server's current revision, which the local folder is not known to equal.
	NotLocal bool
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
		whole:    "suilctl runs show " + phrase.ShortRun(run.GetId()),
	}
	if p.NotLocal {
		c.summary = slices.Insert(c.summary, 1, "**This is not a plan of the local folder**, but of the server's current revision. "+
			"To plan the folder, store it with `suilctl push --draft`, and pass that revision as `--revision`.")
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
		c.summary = append(c.summary, "It needs "+phrase.Count(a.GetMissing(), "approval")+": "+code("suilctl approve "+phrase.ShortRun(run.GetId())))
	}
	if apply != "" {
		c.summary = append(c.summary, ApplyPurpose(run)+": "+code(apply))
	}
	return c.markdown()
}

// ErrorMarkdown returns as a comment why a command has no result to show.
func ErrorMarkdown(title string, problems []*suilv1.Problem, message, hint string) []byte {
	said := brevity{lines: 40, columns: 250}.shorten(append(hinted(nil, message, hint), Problems(problems)...))
	return comment{summary: []string{"### " + title, codeBlock("text", said)}}.markdown()
}

func planFacts(run *suilv1.Run) string {
	text := "Run " + code(phrase.ShortRun(run.GetId())) + ", revision " + code(phrase.ShortHash(run.GetRevision()))
	if run.GetCommit() != "" {
		text += ", commit " + code(phrase.ShortHash(run.GetCommit()))
	}
	if run.GetEnvironment() != "" {
		text += ", environment " + code(run.GetEnvironment())
	}
	if len(run.GetModules()) > 0 {
		text += ", only " + code(strings.Join(run.GetModules(), ", "))
	}
	return text + "."
}
