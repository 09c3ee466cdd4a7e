package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/grouping"
	"suil.dev/suil/internal/phrase"
)

// Tasks is the table of tasks.
func Tasks() Table[*suilv1.Task] {
	return Table[*suilv1.Task]{
		textColumn("name", (*suilv1.Task).GetName),
		textColumn("params", func(t *suilv1.Task) string {
			var names []string
			for _, p := range t.GetParams() {
				if p.GetRequired() {
					names = append(names, p.GetName())
				} else {
					names = append(names, "["+p.GetName()+"]")
				}
			}
			return strings.Join(names, " ")
		}),
		{Name: "origin", Exact: func(t *suilv1.Task) string { return Words(t.GetOrigin()) }},
		textColumn("description", func(t *suilv1.Task) string { return strings.Join(strings.Fields(t.GetDescription()), " ") }),
	}
}

// runMode says in a word or two what a run does, such as "plan", "exec" or "apply app.migrate".
func runMode(run *suilv1.Run) styled.Line {
	return separated(" ", styled.Plain.Text(strings.ToLower(phrase.Title(run))), styled.Plain.Text(run.GetTask().GetName()))
}

// adHocSuccess returns the word for a row with that action that did not fail, or "" if it is no command and no fetch.
func adHocSuccess(action string) string {
	return map[string]string{"exec": "succeeded", "fetch": "found"}[action]
}

// CommandToRun shows a command and its nodes, for the question before it runs.
func (w Width) CommandToRun(call *suilv1.CommandCall, nodes []string) []styled.Line {
	command := separated(" ", styled.Faint.Text("Run:"), styled.Bold.Text(phrase.CommandLine(call)))
	return append([]styled.Line{command}, w.names(styled.Faint.Text("On:"), styled.Plain, nodes, allRows)...)
}

// CommandResults groups nodes by how a command ended there, and by what it printed. It keeps
// one copy of each output. The zero value is ready to use.
type CommandResults struct {
	nodes    map[ending][]string
	messages map[string]string // by node
}

// ending is all of a node's result but its name and address.
type ending struct {
	outcome         suilv1.CommandOutcome
	message, output string
	truncated       bool
	// sha256 tells apart outputs that look alike. Where a part of one is unknown, only names the node, which gets a group of its own.
	sha256, only string
}

// Add adds a node's result.
func (c *CommandResults) Add(r *suilv1.CommandResult) {
	if c.nodes == nil {
		c.nodes, c.messages = map[ending][]string{}, map[string]string{}
	}
	e := ending{outcome: r.GetOutcome(), message: r.GetMessage(), output: r.GetOutput(), truncated: r.GetTruncated(), sha256: r.GetOutputSha256()}
	if c.messages[r.GetNode()] = e.message; e.outcome == suilv1.CommandOutcome_COMMAND_OUTCOME_UNREACHABLE {
		e.message = grouping.Anonymous(r.GetNode(), e.message)
	}
	if e.truncated && e.sha256 == "" {
		e.only = r.GetNode()
	}
	c.nodes[e] = append(c.nodes[e], r.GetNode())
}

// Lines returns a section for each group, and the run's summary. What went wrong comes last, where it stays on the screen.
func (c *CommandResults) Lines(run *suilv1.Run, w Width) (lines []styled.Line) {
	var endings []ending
	counts := map[suilv1.CommandOutcome]int32{}
	for e, nodes := range c.nodes {
		slices.Sort(nodes)
		endings, counts[e.outcome] = append(endings, e), counts[e.outcome]+int32(len(nodes))
	}
	slices.SortFunc(endings, func(a, b ending) int {
		return cmp.Or(cmp.Compare(a.outcome, b.outcome), cmp.Compare(len(c.nodes[b]), len(c.nodes[a])), cmp.Compare(c.nodes[a][0], c.nodes[b][0]))
	})
	var totals []styled.Line
	for i, e := range endings {
		style, word := commandOutcome(e.outcome)
		if i == 0 || e.outcome != endings[i-1].outcome {
			totals = append(totals, countOf(style, counts[e.outcome], word))
		}
		label := style.Textf("%s (%s):", word, phrase.Count(len(c.nodes[e]), "node"))
		first := c.nodes[e][0]
		lines = slices.Concat(lines, w.names(label, styled.Bold, c.nodes[e], allRows), styled.Indent(2, style.Block(c.messages[first])...))
		if slices.ContainsFunc(c.nodes[e], func(node string) bool { return c.messages[node] != c.messages[first] }) {
			lines = append(lines, styled.Indent(2, asOn(first))...)
		}
		for line := range strings.Lines(e.output) {
			lines = append(lines, styled.Join(styled.Faint.Text("  | "), styled.Plain.Text(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))))
		}
		if e.truncated {
			lines = append(lines, styled.Yellow.Text("  some of the output was left out"))
		}
		lines = append(lines, nil)
	}
	return append(lines, adHocSummary(run, totals, 0)...)
}

func commandOutcome(o suilv1.CommandOutcome) (styled.Style, string) {
	switch o {
	case suilv1.CommandOutcome_COMMAND_OUTCOME_UNSPECIFIED:
		return styled.Cyan, "running"
	case suilv1.CommandOutcome_COMMAND_OUTCOME_SUCCEEDED:
		return styled.Green, Words(o)
	case suilv1.CommandOutcome_COMMAND_OUTCOME_SKIPPED, suilv1.CommandOutcome_COMMAND_OUTCOME_NOT_TRIED:
		return styled.Yellow, Words(o)
	}
	return styled.Red, Words(o)
}

// adHocSummary counts in the run's time what suilctl has spent on it after its end.
func adHocSummary(run *suilv1.Run, totals []styled.Line, after time.Duration) []styled.Line {
	end := run.GetFinishedAt()
	if end != nil {
		end = timestamppb.New(end.AsTime().Add(after))
	}
	line := separated(" ", styled.Bold.Text(phrase.Title(run)+" "+phrase.ShortRun(run.GetId())+":"), separated(", ", totals...))
	line = separated("; ", line, styled.Faint.Text(phrase.Elapsed(run.GetStartedAt(), end)))
	return append([]styled.Line{line}, styled.Indent(2, styled.Plain.Block(run.GetMessage())...)...)
}

// Fetched is what became of one node's file in a fetch.
type Fetched struct {
	Node *suilv1.RunNode
	// File is the copy, if there is one. Error is why there is none, if the node has the file.
	File, Error string
	Size        int64
}

// Outcome returns "copied", "failed", "unreachable", "skipped" or "not_tried".
func (f Fetched) Outcome() string {
	switch row := f.Node.GetRow(); {
	case f.File != "":
		return "copied"
	case f.Node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED:
		return "skipped"
	case row == nil:
		return "not_tried"
	case row.GetFailure().GetReason() == suilv1.FailureReason_FAILURE_REASON_UNREACHABLE:
		return plain.Word(row.GetFailure().GetReason())
	}
	return "failed"
}

// Fetched lists the copies that a fetch made, and then the nodes that gave none.
func (w Width) Fetched(run *suilv1.Run, all []Fetched, copying time.Duration) []styled.Line {
	var copied [][]styled.Line
	var missing Grouping
	counts := map[string]int32{}
	for _, f := range all {
		word := strings.ReplaceAll(f.Outcome(), "_", " ")
		if counts[word]++; f.File != "" {
			copied = append(copied, []styled.Line{styled.Plain.Text(f.File), styled.Faint.Text(fmt.Sprint(f.Size, " bytes"))})
			continue
		}
		failure := f.Node.GetRow().GetFailure()
		why, node := cmp.Or(f.Error, failure.GetMessage(), f.Node.GetMessage(), "the run ended first"), f.Node.GetNode()
		missing.remarks.Set(node, "", grouping.Alike(node, word, why, failure.GetHint()), remark{lines: hinted(styled.Red.Text(word+":"), why, failure.GetHint())})
	}
	totals := []styled.Line{countOf(styled.Green, counts["copied"], "copied")}
	for _, word := range []string{"failed", "unreachable", "skipped", "not tried"} {
		totals = append(totals, countOf(styled.Red, counts[word], word))
	}
	return slices.Concat(Align(copied), missing.Lines(w), paragraph(adHocSummary(run, totals, copying)))
}

// FetchAgain says how to retry the nodes whose file was found and not copied.
func FetchAgain(run *suilv1.Run, all []Fetched, dir string) []styled.Line {
	words := []string{"suilctl", "fetch"}
	for _, f := range all {
		if f.Error != "" {
			words = append(words, f.Node.GetNode())
		}
	}
	words = append(words, "--path", run.GetFetch().GetPath(), "--to", dir)
	return []styled.Line{
		styled.Plain.Text(`History records a failed copy as "found", and "runs resume" does not retry it.`),
		NextStep("To copy again", phrase.ShellWords(words...)),
	}
}
