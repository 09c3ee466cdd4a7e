package store

import (
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ScheduleReader reads when nodes are due, and which are paused.
type ScheduleReader interface {
	// Calendar returns the revision that the schedule follows.
	Calendar() (*storev1.Calendar, error)
	// Appointments lists appointments by node.
	Appointments(Page[string]) ([]*storev1.Appointment, error)
	// DueAppointments returns up to limit of those due by now, earliest first.
	DueAppointments(now time.Time, limit int) ([]*storev1.Appointment, error)
	// Pause returns a node's last pause, which may have run out.
	Pause(node string) (*suilv1.Pause, error)
	// Pauses lists those by node.
	Pauses(Page[string]) ([]*suilv1.Pause, error)
}

// ScheduleTx also writes them.
type ScheduleTx interface {
	ScheduleReader
	PutCalendar(*storev1.Calendar) error
	PutAppointment(*storev1.Appointment) error
	DeleteAppointment(node string) error
	PutPause(*suilv1.Pause) error
	DeletePause(node string) error
}
