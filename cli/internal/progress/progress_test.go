package progress

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// fakeRun feeds a State the events of an apply.
type fakeRun struct{ State }

// begin starts an apply with waves of these sizes, on nodes web0001 and up.
func begin(sizes ...int) *fakeRun {
	s := &fakeRun{}
	s.tell(&suilv1.Event{Kind: &suilv1.Event_RunStarted{RunStarted: &suilv1.RunStarted{Run: &suilv1.Run{Mode: suilv1.RunMode_RUN_MODE_APPLY}}}})
	compiled, n := &suilv1.RunCompiled{}, 0
	for _, size := range sizes {
		wave := &suilv1.Wave{}
		for range size {
			n++
			wave.Nodes = append(wave.Nodes, name(n))
		}
		compiled.Waves = append(compiled.Waves, wave)
	}
	s.tell(&suilv1.Event{Kind: &suilv1.Event_RunCompiled{RunCompiled: compiled}})
	return s
}

func name(n int) string { return fmt.Sprintf("web%04d", n) }

func nginx() *suilv1.ResourceId { return &suilv1.ResourceId{Kind: "package", Name: "nginx"} }

func (s *fakeRun) tell(e *suilv1.Event) { s.record(e, time.Time{}) }

func (s *fakeRun) work(n int, output string) {
	s.tell(&suilv1.Event{Node: name(n), Kind: &suilv1.Event_NodeProgressed{NodeProgressed: &suilv1.NodeProgressed{Phase: suilv1.Phase_PHASE_APPLYING}}})
	s.tell(&suilv1.Event{Node: name(n), Kind: &suilv1.Event_ResourceStarted{ResourceStarted: &suilv1.ResourceStarted{Id: nginx()}}})
	s.tell(&suilv1.Event{Node: name(n), Kind: &suilv1.Event_ResourcePrinted{ResourcePrinted: &suilv1.ResourcePrinted{Id: nginx(), Text: output}}})
}

func (s *fakeRun) result(n int, outcome suilv1.Outcome) {
	result := &suilv1.ResourceResult{Id: nginx(), Outcome: outcome}
	s.tell(&suilv1.Event{Node: name(n), Kind: &suilv1.Event_ResourceFinished{ResourceFinished: &suilv1.ResourceFinished{Result: result}}})
}

// finish ends a node, as failed if there is a cause.
func (s *fakeRun) finish(n int, cause string) {
	row := &suilv1.ConvergenceRun{Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED}
	if cause != "" {
		row.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED
		row.Failure = &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_APPLY, Message: cause}
	}
	node := &suilv1.RunNode{Node: name(n), State: suilv1.RunNodeState_RUN_NODE_STATE_FINISHED, Row: row}
	s.tell(&suilv1.Event{Node: name(n), Kind: &suilv1.Event_NodeFinished{NodeFinished: &suilv1.NodeFinished{Node: node, OperationsSent: 1}}})
}

func want(t *testing.T, lines []styled.Line, text string) {
	t.Helper()
	var got strings.Builder
	for _, line := range lines {
		fmt.Fprintln(&got, line)
	}
	if diff := cmp.Diff(text, got.String()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAFewNodesEachHaveALine(t *testing.T) {
	s := begin(3)
	s.finish(1, "")
	s.work(2, "Reading\nUnpacking \x1b[2J\n")
	want(t, s.frame(80, 22, 7*time.Second, time.Time{}.Add(6*time.Second)), `
⠋ Apply  █████░░░░░░░░░░░  1/3  7s  1 changed

✓ web0001  changed
⠋ web0002  package[nginx]  6s Unpacking \x1b[2J
· web0003  waiting
`)
}

func TestACheckThatPassesIsNotLogged(t *testing.T) {
	result := &suilv1.ResourceResult{Id: &suilv1.ResourceId{Kind: "check", Name: "up"}, Outcome: suilv1.Outcome_OUTCOME_UNCHANGED}
	event := &suilv1.Event{Node: name(1), Kind: &suilv1.Event_ResourceFinished{ResourceFinished: &suilv1.ResourceFinished{Result: result}}}
	want(t, begin(1).logged(event), "")
	result.Outcome = suilv1.Outcome_OUTCOME_FAILED
	want(t, begin(1).logged(event), "web0001: check[up]: failed\n")
}

func thousand() *fakeRun {
	s := begin(1, 249, 750)
	s.tell(&suilv1.Event{Kind: &suilv1.Event_WaveStarted{WaveStarted: &suilv1.WaveStarted{Wave: 2}}})
	s.finish(1, "")
	s.finish(2, "no space left\non /var")
	for n := 3; n <= 125; n++ {
		s.finish(n, "")
	}
	for n := 126; n <= 175; n++ {
		s.work(n, "Unpacking")
	}
	return s
}

func TestAThousandNodesKeepFailuresAndWorkInSight(t *testing.T) {
	want(t, thousand().frame(80, 11, 0, time.Time{}), `
⠋ Apply     ██░░░░░░░░░░░░░░  125/1000  0s  124 changed, 1 failed
  wave 1/3  ████████████████  1/1
  wave 2/3  ███████░░░░░░░░░  124/249
  wave 3/3  ░░░░░░░░░░░░░░░░  0/750

✗ web0002  failed (apply)  no space left
⠋ web0126  package[nginx]  Unpacking
⠋ web0127  package[nginx]  Unpacking
⠋ web0128  package[nginx]  Unpacking
  and 47 more running
`)
}

func TestTheFrameFitsAnyScreen(t *testing.T) {
	s := thousand()
	for n := 126; n <= 150; n++ {
		s.finish(n, "broken")
	}
	for height := range 50 {
		if lines := s.frame(height, height, 0, time.Time{}); len(lines) > max(height, 6) {
			t.Errorf("%d lines on a screen of %d", len(lines), height)
		}
	}
}

func TestTheSummaryShowsOnlyWhatThePlanDidNot(t *testing.T) {
	plan := begin(4)
	plan.result(1, suilv1.Outcome_OUTCOME_WOULD_CHANGE)
	plan.result(2, suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY)
	plan.result(3, suilv1.Outcome_OUTCOME_WOULD_CHANGE)

	s := begin(4)
	s.plan = &plan.State
	for n := 1; n <= 3; n++ {
		s.result(n, suilv1.Outcome_OUTCOME_CHANGED)
	}
	s.result(3, suilv1.Outcome_OUTCOME_REVERTED)
	s.finish(1, "")
	s.finish(2, "")
	s.finish(3, "locked out")
	s.tell(&suilv1.Event{Kind: &suilv1.Event_RunFinished{RunFinished: &suilv1.RunFinished{
		Untried: []string{name(4)},
		Run: &suilv1.Run{
			State: suilv1.RunState_RUN_STATE_HALTED, Message: "too many failures",
			Counts: &suilv1.NodeCounts{Total: 4, Changed: 2, Failed: 1, Pending: 1},
		},
	}}})
	want(t, s.closing(0), `
web0002
  ~ package[nginx]

web0003
  ! package[nginx] (reverted)

web0003
  failed: locked out

Never tried (1 node): web0004

Apply halted: 2 changed, 1 failed, 1 never tried; 3 operations sent
  too many failures
`)
}

func BenchmarkFrameOfAThousandNodes(b *testing.B) {
	s := thousand()
	for b.Loop() {
		s.frame(160, 40, 0, time.Time{})
	}
}
