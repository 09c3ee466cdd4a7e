package console

import (
	"fmt"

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
	for _, p := range pauses {
		c.Warnings = append(c.Warnings, fmt.Sprintf("This ends the pause of %s, which would last until %s: %s", p.GetPausedBy(), exactTime(p.GetUntil()), p.GetReason()))
	}
	return c, err
}

func unpause(r *request) (redirect, error) {
	node := r.PathValue("node")
	_, err := r.api.Schedule.UnpauseNodes(r.Context(), &suilv1.UnpauseNodesRequest{Targets: onlyNode(node)})
	return redirect(nodeURL(node)), err
}
