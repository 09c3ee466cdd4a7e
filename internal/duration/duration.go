// Package duration reads the lengths of time that flags take.
package duration

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Parse reads a time that is not negative, as Go writes it or in whole days.
func Parse(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if n, err := strconv.ParseInt(number, 10, 64); err == nil && n >= 0 && n <= int64(math.MaxInt64/day) {
			return time.Duration(n) * day, nil
		}
	} else if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	return 0, errors.New("write a time such as 90s, 5m, 12h or 30d")
}
