package console

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
)

// askAboutNode starts the confirmation of an action on the node that the path names.
func askAboutNode(r *request, verb string) (confirmation, machineView, error) {
	m, err := machineOf(r)
	if err == nil && !m.GetInSite() {
		err = fault.Precondition.Errorf("%s is not in the current revision", m.GetName()).Hint("add it to the site first")
	}
	name := m.GetName()
	return confirmation{Title: verb + " " + name + "?", Button: verb + " " + name, Section: "Fleet", Nodes: []string{name}, Back: nodeURL(name)}, m, err
}

func askPlanNode(r *request) (confirmation, error) {
	c, _, err := askAboutNode(r, "Plan")
	c.Summary = "Suil logs in to the node, and works out what the current revision would change there. It changes nothing."
	return c, err
}

func planNode(r *request) (redirect, error) {
	resp, err := r.api.Runs.StartRun(r.Context(), &suilv1.StartRunRequest{
		Mode: suilv1.RunMode_RUN_MODE_PLAN, Targets: onlyNode(r.PathValue("node")), IdempotencyKey: r.idempotencyKey(),
	})
	return redirect(runURL(resp.GetRun().GetId())), err
}

func askPause(r *request) (confirmation, error) {
	c, m, err := askAboutNode(r, "Pause")
	c.Summary = "Applies skip the node, and the schedule leaves its drift, until the pause ends. Plans and audits still run."
	if m.GetPaused() {
		c.Warnings = []string{"It is paused already, and stays so until the last of its pauses ends."}
	}
	c.Fields = []field{
		{Name: "for", Label: "For how long", Value: "1h", Help: "Such as 30m, 4h or 2d.", Required: true},
		{Name: "reason", Label: "Reason", Help: "Whoever finds the node paused will read this.", Required: true},
	}
	return c, err
}

func pause(r *request) (redirect, error) {
	node := r.PathValue("node")
	length, err := input.Duration(r.param("for"))
	if err != nil {
		return "", fault.Invalid.Errorf("cannot pause for %.40q", r.param("for")).Hint("write a time such as 30m, 4h or 2d")
	}
	_, err = r.api.Schedule.PauseNodes(r.Context(), &suilv1.PauseNodesRequest{
		Targets: onlyNode(node), Duration: durationpb.New(length), Reason: r.param("reason"),
	})
	return redirect(nodeURL(node)), err
}

func askUnpause(r *request) (confirmation, error) {
	c, m, err := askAboutNode(r, "Unpause")
	if err != nil {
		return c, err
	}
	if !m.GetPaused() {
		return c, fault.Precondition.Errorf("%s is not paused", m.GetName()).Hint("there is nothing to do")
	}
	c.Summary = "Applies reach the node again, and its next scheduled run may undo what was changed there by hand."
	pauses, err := pausesOf(r, m)
	var shown []string
	for _, p := range pauses {
		shown = append(shown, pauseID(p))
		c.Warnings = append(c.Warnings, fmt.Sprintf("This ends the pause of %s, which would last until %s: %s", p.GetPausedBy(), exactTime(p.GetUntil()), p.GetReason()))
	}
	c.Fields = []field{{Name: pausesField, Value: strings.Join(shown, " "), Hidden: true}}
	return c, err
}

// pausesField lists the pauses that a confirmation showed.
const pausesField = "pauses"

// pauseID tells one pause of a node from its others.
func pauseID(p *suilv1.Pause) string {
	return fmt.Sprintf("%d-%d", p.GetPausedAt().AsTime().UnixNano(), p.GetUntil().AsTime().UnixNano())
}

// unseenPause returns one of the pauses that the confirmation did not show, or nil.
func (r *request) unseenPause(pauses []*suilv1.Pause) *suilv1.Pause {
	shown := strings.Fields(r.param(pausesField))
	for _, p := range pauses {
		if !slices.Contains(shown, pauseID(p)) {
			return p
		}
	}
	return nil
}

func unpause(r *request) (redirect, error) {
	node := r.PathValue("node")
	current, err := r.api.Schedule.ListPauses(r.Context(), &suilv1.ListPausesRequest{Node: node})
	if err != nil {
		return "", err
	}
	if p := r.unseenPause(current.GetPauses()); p != nil {
		return "", fault.Precondition.Errorf("%s has a new pause, by %s, so nothing was done", node, p.GetPausedBy()).Hint("read its pauses below, and confirm again to end them all")
	}
	ended, err := r.api.Schedule.UnpauseNodes(r.Context(), &suilv1.UnpauseNodesRequest{Targets: onlyNode(node)})
	// The API ends every pause, so also one that began between the two calls.
	if p := r.unseenPause(ended.GetPauses()); p != nil {
		return "", fault.Precondition.Errorf("%s is unpaused, which also ended a pause that %s had just begun: %s", node, p.GetPausedBy(), p.GetReason()).Hint("pause it again if that is still needed")
	}
	return redirect(nodeURL(node)), err
}
