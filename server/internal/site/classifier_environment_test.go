package site

import (
	"strings"
	"testing"
)

func TestAClassifierGetsNoneOfTheServersCredentials(t *testing.T) {
	for _, name := range []string{"SUIL_STORE", "SUIL_STORE_KEY", "SUIL_WEBHOOK_SECRET", "SUIL_AGE_KEY_FILE", "SUIL_SSH_PASSWORD", "PGPASSWORD", "INVENTORY_TOKEN"} {
		t.Setenv(name, "marked")
	}
	program := script(t, `env | sed -n 's/=marked$//p' | sort | xargs >&2; exit 1`)
	for want, withheld := range map[string][]string{`"INVENTORY_TOKEN"`: {"PGPASSWORD"}, `"INVENTORY_TOKEN PGPASSWORD"`: nil} {
		_, err := Classify(t.Context(), files{}.snapshot(), program, withheld...)
		if err == nil || !strings.HasSuffix(err.Error(), ": "+want) {
			t.Errorf("withholding %q: got %v, want the program to see %s", withheld, err, want)
		}
	}
}
