package login

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestPaddingIsBoundedByRoomSizeAndTime(t *testing.T) {
	const roundTrip = 50 * time.Millisecond
	for _, c := range []struct {
		name       string
		room, want int
		err        error
	}{
		{name: "a full link"},
		{name: "a window that does not open further", room: 20_000, want: 20_000},
		{name: "a wide window", room: 10 << 20, want: mostPadding},
		{name: "a closed connection", room: 10 << 20, want: paddingSize, err: io.EOF},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sent, start := 0, time.Now()
				pad(roundTrip, func() int { return c.room - sent }, func(padding []byte) error {
					if sent += len(padding); len(padding) > paddingSize {
						t.Errorf("one request has %d bytes", len(padding))
					}
					return c.err
				})
				if sent != c.want {
					t.Errorf("sent %d bytes, want %d", sent, c.want)
				}
				if took := time.Since(start); took > (primedTrips+1)*roundTrip {
					t.Errorf("it went on for %s, which is into the upload", took)
				}
			})
		})
	}
}
