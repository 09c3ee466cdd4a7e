package converge

import (
	"fmt"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/secret"
)

func TestEveryTextIsScrubbedExactlyOnce(t *testing.T) {
	// The mask contains this secret, so a second scrub would show as "((secret))".
	const raw, want = "a secret \xff", "a (secret) \uFFFD"
	var events []*suilv1.Event
	r := &reporter{scrubber: secret.NewScrubber("secret"), sensitive: new(sensitivity), sink: func(e *suilv1.Event) { events = append(events, e) }}
	_, all := emptyNode(t, file("/f"))
	res := all[0]
	res.result = result{
		outcome: failed, message: raw, notes: []string{raw}, output: r.transcript(&step{members: all}, all),
		changes: []*suilv1.Change{{Attribute: raw, Before: raw, After: raw, Diff: raw}},
	}
	res.output.write([]byte(raw))
	res.output.close()
	r.warn(raw)
	r.finished(res)
	report := r.complete(&suilv1.Report{Failure: &suilv1.Failure{Message: raw, Hint: raw}}, all)

	texts := []string{report.GetFailure().GetMessage(), report.GetFailure().GetHint(), report.GetWarnings()[0], events[0].GetResourcePrinted().GetText()}
	for _, result := range []*suilv1.ResourceResult{events[1].GetResourceFinished().GetResult(), report.GetResources()[0]} {
		c := result.GetChanges()[0]
		texts = append(texts, result.GetMessage(), result.GetNotes()[0], result.GetOutput(), c.GetAttribute(), c.GetBefore(), c.GetAfter(), c.GetDiff())
	}
	for i, text := range texts {
		if text != want {
			t.Errorf("text %d is %q, want %q", i, text, want)
		}
	}
}

func TestLongTextIsScrubbedBeforeItIsCut(t *testing.T) {
	r := &reporter{scrubber: secret.NewScrubber("hunter2")}
	r.warn(strings.Repeat("x", maxMessage-4) + "hunter2")
	if got := strings.TrimLeft(r.complete(new(suilv1.Report), nil).GetWarnings()[0], "x"); got != "(sec…" {
		t.Errorf("the warning ends in %q", got)
	}
}

func TestASecretThatEqualsANameLeavesIdentitiesAlone(t *testing.T) {
	r := &reporter{node: "nginx", scrubber: secret.NewScrubber("nginx")}
	_, all := emptyNode(t, with(pkg("nginx"), func(res *catalog.Resource) { res.Module = "nginx" }))
	if report := fmt.Sprint(r.complete(new(suilv1.Report), all)); strings.Count(report, "nginx") != 3 {
		t.Errorf("the report is %s", report)
	}
}

func TestALongOutputSaysOnceThatItsStartIsLeftOut(t *testing.T) {
	const mark = "[earlier output left out]\n"
	var kept string
	for n := range 3000 {
		kept = LastOutput(kept + fmt.Sprintf("line %d\n", n))
	}
	if !strings.HasPrefix(kept, mark+"line ") || strings.Count(kept, mark) != 1 || !strings.HasSuffix(kept, "line 2999\n") || len(kept) > maxOutput {
		t.Errorf("kept %d bytes: %.80q", len(kept), kept)
	}
	if kept := LastOutput(strings.Repeat("x", 2*maxOutput) + "\n"); len(kept) != maxOutput || !strings.HasPrefix(kept, mark+"x") {
		t.Errorf("of one long line, kept %d bytes: %.80q", len(kept), kept)
	}
}
