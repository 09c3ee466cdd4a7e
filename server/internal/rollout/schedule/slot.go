package schedule

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

const (
	// missedAfter is how late an appointment is when the server was away for it.
	missedAfter = 10 * tick
	// catchUp is the longest that a missed appointment is put off.
	catchUp = time.Hour
	// retryAfter is how long a node waits for another run, or for room under a limit.
	retryAfter = 2 * time.Second
)

// offset returns a node's fixed place in a span of time.
func offset(node string, span time.Duration) time.Duration {
	if span <= 0 {
		return 0
	}
	sum := sha256.Sum256([]byte(node))
	return time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(span))
}

// nextSlot returns the node's first slot after now. Slots are counted from a
// fixed moment, so every server finds the same, and slow runs do not move them.
func nextSlot(a *storev1.Appointment, now time.Time) time.Time {
	interval, shift := a.GetInterval().AsDuration(), offset(a.GetNode(), a.GetSplay().AsDuration())
	return now.Add(-shift).Truncate(interval).Add(interval).Add(shift)
}

// moveOn sets an appointment to the node's next slot. Slots that have passed are not made up for.
func moveOn(a *storev1.Appointment, now time.Time) {
	a.Due, a.PutOff = timestamppb.New(nextSlot(a, now)), false
}

// putOff delays an appointment, but not beyond the node's next slot.
func putOff(a *storev1.Appointment, now time.Time, delay time.Duration) {
	a.Due, a.PutOff = timestamppb.New(now.Add(min(delay, nextSlot(a, now).Sub(now)))), true
}

// spreadIfMissed puts off a missed appointment by the node's offset, so that a
// server that comes back does not send the whole fleet at once. It reports
// whether it did.
func spreadIfMissed(a *storev1.Appointment, now time.Time) bool {
	late := now.Sub(a.GetDue().AsTime())
	// One that has been put off is late because the server is busy, unless by a whole interval.
	if late < missedAfter || a.GetPutOff() && late < a.GetInterval().AsDuration() {
		return false
	}
	putOff(a, now, offset(a.GetNode(), min(a.GetSplay().AsDuration(), catchUp)))
	return true
}
