package memo_test

import (
	"testing"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/site/memo"
)

func TestOnlyAnErrorThatMayPassIsForgotten(t *testing.T) {
	for code, want := range map[fault.Code]int{fault.Invalid: 1, fault.Unavailable: 2} {
		var m memo.Map[string, int]
		calls := 0
		for range 2 {
			_, _ = m.Get("key", func() (int, error) { calls++; return 0, code.Errorf("failed") })
		}
		if calls != want {
			t.Errorf("with code %d, computed %d times, want %d", code, calls, want)
		}
	}
}
