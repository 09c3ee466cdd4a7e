package kv

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
)

const (
	calendars table = "calendar" // calendarKey

	calendarKey = "calendar"
)

func (t *Tx) Calendar() (*storev1.Calendar, error) {
	return get[storev1.Calendar](t, calendars, key(calendarKey))
}

func (t *Tx) PutCalendar(calendar *storev1.Calendar) error {
	return t.put(calendars, key(calendarKey), calendar)
}

// MarkRestored notes that the account was restored from a backup.
func (t *Tx) MarkRestored() error {
	calendar, err := decode[storev1.Calendar](t.peek(calendars, key(calendarKey)))
	if err != nil {
		return err
	}
	calendar.Restored = true
	return t.PutCalendar(calendar)
}
