package complaint

import "testing"

func TestAChangeIsBlamedOnlyForWhatItCaused(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"a first complaint":             {"", "/b: bad\n", "/b: bad\n"},
		"an old complaint":              {"/b: bad\n", "/b: bad\n", ""},
		"one more":                      {"/b: bad\n", "/b: bad\n/c: bad\n", "/c: bad\n"},
		"one that a mended error hid":   {"/a:3: syntax\n", "/ab: bad mode\n", ""},
		"another error in the same one": {"/a:3: syntax\n", "/a:4: syntax\n", "/a:4: syntax\n"},
	} {
		if got := Caused(c.before, c.after, []string{"/a"}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
