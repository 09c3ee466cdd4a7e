package progress

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func delayed(o *suilv1.SlowObservation) *suilv1.Event {
	return &suilv1.Event{Node: name(1), Kind: &suilv1.Event_ObservationDelayed{ObservationDelayed: &suilv1.ObservationDelayed{Observation: o}}}
}

func answered(o *suilv1.SlowObservation) *suilv1.Event {
	return &suilv1.Event{Node: name(1), Kind: &suilv1.Event_ObservationFinished{ObservationFinished: &suilv1.ObservationFinished{Observation: o}}}
}

func TestASlowProbeIsNamedWhileTheRunCompiles(t *testing.T) {
	s := &fakeRun{State{Run: &suilv1.Run{Mode: suilv1.RunMode_RUN_MODE_APPLY}}}
	probe := &suilv1.SlowObservation{Module: "app", Question: "probe version"}
	s.tell(delayed(probe))
	want(t, s.frame(80, 22, 0, time.Time{}.Add(3*time.Second))[3:], "⠋ web0001  probe version of module app  5s\n")
	s.tell(answered(probe))
	want(t, s.frame(80, 22, 0, time.Time{})[3:], "")
}

func TestASlowConditionIsLoggedAndStaysOnItsNodesLine(t *testing.T) {
	s := begin(1)
	unless := &suilv1.SlowObservation{Id: &suilv1.ResourceId{Kind: "command", Name: "migrate"}, Question: "unless"}
	want(t, s.logged(delayed(unless)), "web0001: waiting for unless of command[migrate]\n")
	want(t, s.logged(answered(unless)), "")
	unless.Duration = durationpb.New(6 * time.Second)
	want(t, s.logged(answered(unless)), "web0001: unless of command[migrate] took 6.0s\n")

	s.tell(answered(unless))
	s.node(name(1)).final = &suilv1.RunNode{Row: &suilv1.ConvergenceRun{ResourcesTotal: new(int32(2))}}
	want(t, []styled.Line{s.node(name(1)).effort()}, "2 resources; unless of command[migrate] took 6.0s\n")
}
