package view_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func want(t *testing.T, lines []styled.Line, text string) {
	t.Helper()
	var got strings.Builder
	for _, line := range lines {
		fmt.Fprintln(&got, line)
	}
	if diff := cmp.Diff(strings.TrimPrefix(text, "\n"), got.String()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestANewlineFromANodeStartsNoLine(t *testing.T) {
	const forged = "/srv/x\nh1: unchanged"
	failed := &suilv1.ResourceResult{Outcome: suilv1.Outcome_OUTCOME_FAILED, Message: forged, Notes: []string{forged}}
	report := &suilv1.Report{Failure: &suilv1.Failure{Message: forged, Hint: forged}, Resources: []*suilv1.ResourceResult{failed}, Warnings: []string{forged}}
	shown := fmt.Sprint(view.Report(report))
	if strings.Count(shown, "/srv/x | h1: unchanged") != 5 {
		t.Errorf("got %s", shown)
	}
}

func TestProblemsStartWithTheirPlace(t *testing.T) {
	want(t, view.Problems([]*suilv1.Problem{
		{
			Position: &suilv1.Position{File: "data/roles/web.yaml", Line: 7, Column: 3},
			Message:  `nginx: unknown key "prot"`, Hint: `did you mean "port"?`, Nodes: []string{"h1", "h2"}, NodeCount: 40,
		},
		{Position: &suilv1.Position{File: "data/x.yaml"}, Severity: suilv1.Severity_SEVERITY_WARNING, Message: "no layer reads it"},
	}), `
data/roles/web.yaml:7:3: nginx: unknown key "prot"
  hint: did you mean "port"?
  affects h1, h2 and 38 more
data/x.yaml: warning: no layer reads it
`)
}

func TestResultShowsEachKindOfChange(t *testing.T) {
	want(t, view.Result(&suilv1.ResourceResult{
		Id: &suilv1.ResourceId{Kind: "file", Name: "/etc/motd"}, Outcome: suilv1.Outcome_OUTCOME_WOULD_CHANGE,
		Changes: []*suilv1.Change{
			{Attribute: "content", Diff: "--- a\n+++ b\n@@ -1 +1 @@\n--- old\r\n+new\x1b[2J\n"},
			{Attribute: "mode", Before: "0600", After: "0644"},
			{Attribute: "owner", After: "root"},
			{Attribute: "run", Before: "make", After: "set -e\nmake\n"},
			{Attribute: "group", Before: "hunter2", After: "hunter3", Diff: "+hunter3", Sensitive: true},
		},
		Notes: []string{"not atomic"},
	}), `
~ file[/etc/motd]
    content:
      @@ -1 +1 @@
      --- old\r
      +new\x1b[2J
    mode: 0600 -> 0644
    owner: root
    run:
      -make
      +set -e
      +make
    group: (sensitive)
    note: not atomic
`)
}

func TestFailedResultShowsItsOutputAndPlace(t *testing.T) {
	want(t, view.Result(&suilv1.ResourceResult{
		Id: &suilv1.ResourceId{Kind: "command", Name: "build"}, Outcome: suilv1.Outcome_OUTCOME_FAILED,
		Message: "exit status 2", Output: "10%\r100%\r\n\nno space\n", Position: &suilv1.Position{File: "main.star", Line: 4},
	}), `
! command[build] (failed)
    exit status 2
    | 100%
    | no space
    declared at main.star:4
`)
}

func TestIdenticalRemarksAreShownOnce(t *testing.T) {
	var g view.Grouping
	for _, node := range []string{"h3", "h1", "h2"} {
		g.Set(node, "own", styled.Plain.Block("only "+node))
		g.Set(node, "first", styled.Plain.Block("shared"))
		g.Set(node, "second", styled.Plain.Block("also shared"))
	}
	g.Set("h2", "own", styled.Plain.Block("only h1"))
	g.Set("h3", "own", nil)
	want(t, g.Lines(0), `

3 nodes: h1, h2, h3
  shared
  also shared

2 nodes: h1, h2
  only h1
`)
}

func TestConsecutiveUnknownsGiveTheirReasonOnce(t *testing.T) {
	var g view.Grouping
	for i, reason := range []string{"after a package", "after a package", "after a file"} {
		id := &suilv1.ResourceId{Kind: "user", Name: fmt.Sprint(i)}
		g.SetResult("h1", &suilv1.ResourceResult{Id: id, Outcome: suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY, Message: reason})
	}
	want(t, g.Lines(0), `

h1
  ? user[0] (known after apply)
      after a package
  ? user[1] (known after apply)
  ? user[2] (known after apply)
      after a file
`)
}

func numbered(format string, from, to, step int) (names []string) {
	for n := from; n <= to; n += step {
		names = append(names, fmt.Sprintf(format, n))
	}
	return names
}

func TestATerminalGetsRangesAndAPipeEveryName(t *testing.T) {
	waves := []*suilv1.Wave{
		{Nodes: append(numbered("web%02d.dc1", 8, 12, 1), "db")},
		{Nodes: numbered("n%d", 2, 40, 2)},
	}
	want(t, view.Width(50).Waves(waves), `
  wave 1 (6 nodes): web[08-12].dc1, db
  wave 2 (20 nodes): n2, n4, n6, n8, n10, n12,
  n14, n16, n18, n20, n22, n24 and 8 more
`)
	want(t, view.Width(0).Waves(waves[:1]), `
  wave 1 (6 nodes): web08.dc1, web09.dc1, web10.dc1, web11.dc1, web12.dc1, db
`)
}

func TestAListingLeavesNoNodeOut(t *testing.T) {
	want(t, view.Width(32).Listing("Never tried", numbered("n%d", 2, 30, 2)), `

Never tried (15 nodes): n2, n4,
  n6, n8, n10, n12, n14, n16,
  n18, n20, n22, n24, n26, n28,
  n30
`)
}

func TestTableFitsATerminal(t *testing.T) {
	modules := []*suilv1.Module{
		{Name: "日本", Origin: suilv1.ModuleOrigin_MODULE_ORIGIN_SITE, Description: "Serves one static page, and no more."},
		{Name: "base", Origin: suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN},
	}
	want(t, view.Modules().Lines(modules, 32), `
NAME  ORIGIN   DESCRIPTION
日本  site     Serves one stati…
base  builtin  -
`)
}

func TestAWideTableGoesOnToFurtherLines(t *testing.T) {
	events := []*suilv1.FleetEvent{
		{Type: "convergence_run.drift_corrected", Node: "web1", Message: "repaired file[/etc/motd] and a great deal more"},
		{Type: "node.stale", Node: "web2"},
	}
	want(t, view.FleetEvents().Lines(events, 44), `
TYPE                             NODE
  MESSAGE
convergence_run.drift_corrected  web1
  repaired file[/etc/motd] and a great deal…
node.stale                       web2
`)
}

func TestAnyTableFitsItsTerminalAndCutsNoShortCell(t *testing.T) {
	cell := rapid.StringMatching(`[a-z日]{0,12}|[a-z]{20,100}`)
	rapid.Check(t, func(t *rapid.T) {
		var table view.Table[[]string]
		for i := range rapid.IntRange(1, 10).Draw(t, "columns") {
			table = append(table, view.Column[[]string]{Name: "name", Cell: func(row []string) styled.Line { return styled.Plain.Text(row[i]) }})
		}
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, len(table), len(table)), 1, 3).Draw(t, "rows")
		var shown string
		for _, line := range table.Lines(rows, 80) {
			if shown += line.String() + "\n"; line.Width() > 80 {
				t.Fatalf("%q is too wide", line)
			}
		}
		for _, text := range slices.Concat(rows...) {
			if styled.Plain.Text(text).Width() <= 24 && !strings.Contains(shown, text) {
				t.Fatalf("%q is missing from\n%s", text, shown)
			}
		}
	})
}

func TestOneFailureStandsForThoseThatDifferOnlyByNode(t *testing.T) {
	var g view.Grouping
	for i, node := range []string{"h2", "h1"} {
		g.SetFailure(node, &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_UNREACHABLE, Message: fmt.Sprintf("connecting to 10.0.0.%d:22: refused", i)})
	}
	want(t, g.Lines(0), `

2 nodes: h1, h2
  unreachable: connecting to 10.0.0.1:22: refused
    (as on h1; the others differ only in names, addresses or numbers)
`)
}

func TestACellNeverBecomesAFormula(t *testing.T) {
	got, err := view.Modules().CSV([]*suilv1.Module{{Name: "=1+1", Requires: []string{"@a", "b"}, Description: "-\x1b"}})
	if want := "name,origin,requires,description\n'=1+1,,\"'@a,b\",'-\\x1b\n"; string(got) != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
