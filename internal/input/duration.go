package input

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

var errDuration = errors.New("write a time such as 90s, 5m, 12h or 30d")

// Duration reads a length of time that is not negative, such as "90s", "1h 30m" or
// "1d12h". A number with no unit is seconds.
func Duration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	text = strings.ReplaceAll(text, " ", "")
	var days int64
	if count, rest, ok := strings.Cut(text, "d"); ok {
		var err error
		if days, err = strconv.ParseInt(count, 10, 64); err != nil || days < 0 || days > int64(math.MaxInt64/day) {
			return 0, errDuration
		}
		text = "0s" + rest
	} else if _, err := time.ParseDuration(text); err != nil {
		text += "s"
	}
	whole := time.Duration(days) * day
	rest, err := time.ParseDuration(text)
	if err != nil || rest < 0 || rest > math.MaxInt64-whole {
		return 0, errDuration
	}
	return whole + rest, nil
}
