package store

import storev1 "suil.dev/suil/gen/suil/store/v1"

// ScheduleReader reads which revision the schedule follows. When each node is due
// is part of its machine's record.
type ScheduleReader interface {
	Calendar() (*storev1.Calendar, error)
}

// ScheduleTx also writes it.
type ScheduleTx interface {
	ScheduleReader
	PutCalendar(*storev1.Calendar) error
}
