package settings_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"suil.dev/suil/cli/internal/settings"
	"suil.dev/suil/internal/fault"
)

func TestOnlyDangerousSettingsNeedTrust(t *testing.T) {
	for _, c := range []struct {
		dotEnv, command string
		refused         bool
	}{
		{"SUIL_SSH_CONFIG=config", "", true},
		{"SUIL_SSH_CONFIG=none", "", false},
		{"SUIL_CLASSIFIER=sh", "", true},
		{"SUIL_CA=other.pem", "SUIL_TOKEN=mine", true},
		{"SUIL_CONTEXT=staging", "SUIL_TOKEN=mine", true},
		{"SUIL_SERVER=other.test\nSUIL_TOKEN=theirs", "", false},
	} {
		t.Run(c.dotEnv, func(t *testing.T) {
			_, site := load(t, "", c.command)
			if err := os.WriteFile(filepath.Join(site, ".env"), []byte(c.dotEnv), 0o600); err != nil {
				t.Fatal(err)
			}
			_, err := settings.Load(pflag.NewFlagSet("", pflag.ContinueOnError))
			if (err != nil) != c.refused || c.refused && fault.CodeOf(err) != fault.Denied {
				t.Errorf("got %v, want a refusal: %t", err, c.refused)
			}
		})
	}
}
