package recent

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestValuesGoWhenCrowdedOutOrIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := New[rune, rune](2)
		// "." is a pause of over half the idle time, and "!" a value that cannot be built.
		var built []rune
		for _, key := range "abacab" + "!!a" + ".a.ab" {
			if key == '.' {
				time.Sleep(idle/2 + time.Second)
				continue
			}
			got, err := cache.Get(key, func() (rune, error) {
				if built = append(built, key); key == '!' {
					return 0, errors.ErrUnsupported
				}
				return key, nil
			})
			if (err != nil) != (key == '!') || err == nil && got != key {
				t.Errorf("%c: got %c, %v", key, got, err)
			}
		}
		if want := "abcb" + "!!" + "b"; string(built) != want {
			t.Errorf("built %q, want %q", string(built), want)
		}
	})
}
