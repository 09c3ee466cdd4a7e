package kv

import (
	"errors"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	calendars         table = "calendar"           // calendarKey
	appointments      table = "appointment"        // node
	appointmentsByDue table = "appointment by due" // time, node -> node
	pauses            table = "pause"              // node

	calendarKey = "calendar"
)

func (t *Tx) Calendar() (*storev1.Calendar, error) {
	return get[storev1.Calendar](t, calendars, key(calendarKey))
}

func (t *Tx) PutCalendar(calendar *storev1.Calendar) error {
	return t.put(calendars, key(calendarKey), calendar)
}

func dueKey(appointment *storev1.Appointment) key {
	return key{}.number(appointment.GetDue().AsTime().UnixMicro()).last(appointment.GetNode())
}

func (t *Tx) Appointments(page store.Page[string]) ([]*storev1.Appointment, error) {
	return list[storev1.Appointment](t.ascending(appointments, nil, key{}.after(page.After)), page.Limit)
}

func (t *Tx) DueAppointments(now time.Time, limit int) ([]*storev1.Appointment, error) {
	index := t.tables.Scan(string(appointmentsByDue), nil, key{}.number(now.UnixMicro()+1), false)
	return list[storev1.Appointment](t.through(index, appointments), limit)
}

func (t *Tx) PutAppointment(appointment *storev1.Appointment) error {
	node := appointment.GetNode()
	return errors.Join(
		t.DeleteAppointment(node),
		t.put(appointments, key(node), appointment),
		t.putBytes(appointmentsByDue, dueKey(appointment), key(node)),
	)
}

func (t *Tx) DeleteAppointment(node string) error {
	stored, err := store.Optional(get[storev1.Appointment](t, appointments, key(node)))
	if stored == nil {
		return err
	}
	return errors.Join(t.delete(appointmentsByDue, dueKey(stored)), t.delete(appointments, key(node)))
}

func (t *Tx) Pause(node string) (*suilv1.Pause, error) {
	return get[suilv1.Pause](t, pauses, key(node))
}

func (t *Tx) Pauses(page store.Page[string]) ([]*suilv1.Pause, error) {
	return list[suilv1.Pause](t.ascending(pauses, nil, key{}.after(page.After)), page.Limit)
}

func (t *Tx) PutPause(pause *suilv1.Pause) error {
	return t.put(pauses, key(pause.GetNode()), pause)
}

func (t *Tx) DeletePause(node string) error {
	return t.delete(pauses, key(node))
}
