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
