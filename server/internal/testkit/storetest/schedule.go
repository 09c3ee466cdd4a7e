package storetest

import (
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

func (s *suite) schedule() {
	machine := func(node string, second int64) *storev1.Machine {
		return &storev1.Machine{Node: node, Appointment: &storev1.Appointment{Due: at(second)}}
	}
	late, due, early, unscheduled := machine("a", 31), machine("b", 30), machine("c", 20), &storev1.Machine{Node: "d"}
	putAll(s, store.Tx.PutMachine, machine("a", 10), machine("d", 10), due, early, late, unscheduled)
	expect(s, list(early, due), func(r store.Reader) ([]*storev1.Machine, error) { return r.DueMachines(time.Unix(30, 0), 9) })
	expect(s, list(due, early, unscheduled), func(r store.Reader) ([]*storev1.Machine, error) { return r.Machines(page("a", 9)) })

	calendar := &storev1.Calendar{Generation: 2}
	putAll(s, store.Tx.PutCalendar, &storev1.Calendar{}, calendar)
	expect(s, calendar, store.Reader.Calendar)

	requested := &storev1.Run{Info: &suilv1.Run{Id: "1", Trigger: suilv1.Trigger_TRIGGER_BOOT}}
	putAll(s, store.Tx.PutRun, requested, &storev1.Run{Info: &suilv1.Run{Id: "2", Trigger: suilv1.Trigger_TRIGGER_INTERVAL}})
	expect(s, list(requested), func(r store.Reader) ([]*storev1.Run, error) { return r.RequestedRuns(page("", 9)) })
}
