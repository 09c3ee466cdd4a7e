package phrase

import (
	"strings"
	"time"
)

// Interval returns a schedule's interval as a site writes it: "30m", and not "30m0s".
func Interval(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
