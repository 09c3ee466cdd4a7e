package login

import "time"

const (
	// paddingRequest is known to no sshd, so each must ignore it: see RFC 4254, section 4.
	paddingRequest = "padding@suil.dev"
	// primedTrips is how many round trips a shell takes to start, and mostPadding about what slow start lets through meanwhile.
	primedTrips = 4
	mostPadding = 256 << 10
	// paddingSize is the most in one request. Every sshd must take 32 KB.
	paddingSize = 16 << 10
)

// Prime sends padding while a shell starts, so that an upload finds TCP well into its slow start.
// It sends only what TCP has room for, and so holds up nothing else.
func (c *Client) Prime() {
	pad(c.RoundTrip, func() int { return spareRoom(c.conn.Conn) }, func(padding []byte) error {
		_, _, err := c.SendRequest(paddingRequest, false, padding)
		return err
	})
}

func pad(roundTrip time.Duration, room func() int, send func([]byte) error) {
	const looksPerTrip = 10
	padding, left := make([]byte, paddingSize), mostPadding
	for end := time.Now().Add(primedTrips*roundTrip + roundTrip/2); left > 0 && time.Now().Before(end); {
		size := min(room(), left, paddingSize)
		if size == 0 {
			time.Sleep(roundTrip / looksPerTrip)
		} else if err := send(padding[:size]); err != nil {
			return
		}
		left -= size
	}
}
