package view_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func newPlan() view.Plan {
	run := &suilv1.Run{Id: "r1", Revision: "abc", Mode: suilv1.RunMode_RUN_MODE_PLAN, State: suilv1.RunState_RUN_STATE_SUCCEEDED, Counts: &suilv1.NodeCounts{Total: 2, Changed: 2}}
	return view.Plan{Run: run, Changes: new(view.Grouping), Failures: new(view.Grouping)}
}

func edit(path, diff string) *suilv1.ResourceResult {
	return &suilv1.ResourceResult{
		Id: &suilv1.ResourceId{Kind: "file", Name: path}, Outcome: suilv1.Outcome_OUTCOME_WOULD_CHANGE, Changes: []*suilv1.Change{{Attribute: "content", Diff: diff}},
	}
}

func TestAPlanInMarkdownStartsWithItsSummary(t *testing.T) {
	plan := newPlan()
	for _, node := range []string{"web1", "web2"} {
		plan.Changes.SetResult(node, edit("/etc/x.yaml", "@@ -1,2 +1,2 @@\n - kept\n-old\n+new\n"))
	}
	const want = "### Plan: 2 to change\n\nRun `r1`, revision `abc`.\n\nTo apply exactly this: `go`\n\n**2 nodes:** `web1`, `web2`\n\n" +
		"```diff\n~ file[/etc/x.yaml]\n    content:\n      @@ -1,2 +1,2 @@\n       - kept\n-      old\n+      new\n```\n"
	if got := string(plan.Markdown("go")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

var (
	fenceLine = regexp.MustCompile("^ {0,3}(`{3,})([a-z]*) *$")
	ticks     = regexp.MustCompile("`+")
)

// prose returns what CommonMark leaves outside fenced blocks and code spans, and whether all blocks are closed.
func prose(markdown string) (text string, closed bool) {
	open := ""
	for line := range strings.SplitSeq(markdown, "\n") {
		switch m := fenceLine.FindStringSubmatch(line); {
		case open == "" && m != nil:
			open = m[1]
		case m != nil && m[2] == "" && len(m[1]) >= len(open):
			open = ""
		case open == "":
			span := ""
			runs := append(ticks.FindAllString(line, -1), "")
			for i, between := range ticks.Split(line, -1) {
				if span == "" {
					text, span = text+between, runs[i]
				} else if runs[i] == span {
					span = ""
				}
			}
		}
	}
	return text, open == ""
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"`", "```", strings.Repeat("`", 300), "\n", "\r", " ", "@all", "<img>", "|", "~~~"})
	texts := rapid.Map(rapid.SliceOfN(pieces, 1, 8), func(all []string) string { return strings.Join(all, "") + "@all" })
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return texts.Draw(t, "text") }
		plan := newPlan()
		plan.Run.Message, plan.Run.Commit, plan.Run.Modules, plan.Untried = text(), text(), []string{text()}, []string{text()}
		plan.Changes.SetResult(text(), edit(text(), text()))
		plan.Failures.SetFailure("web1", &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_COMPILE, Message: text()})
		markdown := string(plan.Markdown(text()))
		if outside, closed := prose(markdown); !closed || strings.ContainsAny(outside, "@<|~\r") {
			t.Fatalf("%q is markup in\n%s", outside, markdown)
		}
	})
}

func TestAShortenedCommentUsesItsRoom(t *testing.T) {
	plan := newPlan()
	for i := range 900 {
		plan.Changes.SetResult("web1", edit(fmt.Sprint("/f", i), strings.Repeat("+a line of the file\n", 5)))
	}
	markdown := string(plan.Markdown(""))
	if n := len(markdown); n < 63_000 || n > 65_000 || strings.Count(markdown, "~ file[") != 900 {
		t.Errorf("%d bytes should nearly fill a comment, and name every file:\n%.600s", n, markdown)
	}
}

func TestALargePlanIsShortenedToFitAComment(t *testing.T) {
	huge, many := newPlan(), newPlan()
	huge.Changes.SetResult("web1", edit("/huge", strings.Repeat("+日本語\n", 20_000)))
	huge.Changes.SetResult("web1", edit("/wide", "+"+strings.Repeat("é", 100_000)))
	huge.Changes.SetResult("web2", edit("/small", "+whole\n"))
	for i := range 3000 {
		many.Changes.SetResult(fmt.Sprint("n", i), edit(fmt.Sprint("/f", i), "+x\n"))
	}
	many.Failures.SetFailure("z", &suilv1.Failure{Message: "no space"})
	for plan, pattern := range map[*view.Plan]string{
		&huge: `shortened to fit\.\*\*.*suilctl runs show r1.*/huge.*and 19602 more lines.*/wide.*/small.*whole`,
		&many: `leaves out \d+ items.*no space.*/f0\]`,
	} {
		markdown := plan.Markdown("")
		_, closed := prose(string(markdown))
		if len(markdown) > 65_000 || !utf8.Valid(markdown) || !closed || !regexp.MustCompile(`(?s)\A### Plan: .*`+pattern).Match(markdown) {
			t.Errorf("%d bytes should match %s:\n%.600s", len(markdown), pattern, markdown)
		}
	}
}
