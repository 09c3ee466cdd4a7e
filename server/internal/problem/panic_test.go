package problem

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestAPanicGoesToTheLogAndNotToTheCaller(t *testing.T) {
	for want, work := range map[string]func() error{
		"index out of range":     func() error { return errors.New(strings.Fields("")[0]) },
		"a value of type string": func() error { panic("hunter2") },
	} {
		var log strings.Builder
		err := Contain(slog.New(slog.NewTextHandler(&log, nil)), work)
		if logged := log.String(); !errors.Is(err, ErrBug) || !strings.Contains(logged, want) ||
			!strings.Contains(logged, "panic_test.go") || strings.Contains(logged, "hunter2") {
			t.Errorf("the caller got %v, and the log %s", err, logged)
		}
	}
}
