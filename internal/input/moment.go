package input

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// dateLike matches a bare number that starts with a year, such as 2026, 202601 or
// 20260131, and one of ten digits, which is a Unix time.
var dateLike = regexp.MustCompile(`^((19|20)\d\d(\d\d)*|\d{10})$`)

// Moment reads a date, a time, or a duration before now.
func Moment(text string, now time.Time) (time.Time, error) {
	const forms = "write it as 90s, 24h, 7d, 2027-01-31 or 2027-01-31T09:00:00Z"
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	if dateLike.MatchString(strings.NewReplacer(" ", "", ".", "").Replace(text)) {
		return time.Time{}, errors.New("this number could be a date or seconds: " + forms)
	}
	age, err := Duration(text)
	if err != nil {
		return time.Time{}, errors.New(forms)
	}
	return now.Add(-age), nil
}
