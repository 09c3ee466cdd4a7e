package storetest

import (
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

func (s *suite) schedule() {
	appointment := func(node string, second int64) *storev1.Appointment {
		return &storev1.Appointment{Node: node, Due: at(second)}
	}
	late, due, early := appointment("a", 31), appointment("b", 30), appointment("c", 20)
	putAll(s, store.Tx.PutAppointment, appointment("a", 10), appointment("gone", 10), due, early, late)
	putAll(s, store.Tx.DeleteAppointment, "gone", "never")
	expect(s, list(early, due), func(r store.Reader) ([]*storev1.Appointment, error) { return r.DueAppointments(time.Unix(30, 0), 9) })
	expect(s, list(due, early), func(r store.Reader) ([]*storev1.Appointment, error) { return r.Appointments(page("a", 9)) })

	calendar, pause := &storev1.Calendar{Generation: 2}, &suilv1.Pause{Node: "b", Until: at(5)}
	putAll(s, store.Tx.PutCalendar, &storev1.Calendar{}, calendar)
	putAll(s, store.Tx.PutPause, &suilv1.Pause{Node: "a"}, pause)
	putAll(s, store.Tx.DeletePause, "a")
	expect(s, calendar, store.Reader.Calendar)
	expect(s, list(pause), func(r store.Reader) ([]*suilv1.Pause, error) { return r.Pauses(page("", 9)) })

	requested := &storev1.Run{Info: &suilv1.Run{Id: "1", Trigger: suilv1.Trigger_TRIGGER_BOOT}}
	putAll(s, store.Tx.PutRun, requested, &storev1.Run{Info: &suilv1.Run{Id: "2", Trigger: suilv1.Trigger_TRIGGER_INTERVAL}})
	expect(s, list(requested), func(r store.Reader) ([]*storev1.Run, error) { return r.RequestedRuns(page("", 9)) })
}
