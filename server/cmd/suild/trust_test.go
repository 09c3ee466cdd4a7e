package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/siteenv"
)

func TestDangerousSettingsInDotEnvNeedTrust(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, line := range []string{
		"SUIL_CLASSIFIER=./x", "SUIL_SSH_CONFIG=config", "SUIL_STORE=postgres://127.0.0.1/x", "SUIL_CREDENTIALS=.", "SUIL_METRICS=127.0.0.1:0",
	} {
		site := t.TempDir()
		if err := os.WriteFile(filepath.Join(site, ".env"), []byte(line), 0o600); err != nil {
			t.Fatal(err)
		}
		name, _, _ := strings.Cut(line, "=")
		if _, _, err := configure([]string{"--site", site}); fault.CodeOf(err) != fault.Denied || !strings.Contains(err.Error(), name) {
			t.Errorf("%s before trust: got %v, want a refusal", line, err)
		}
		file, err := siteenv.Read(site)
		if err != nil {
			t.Fatal(err)
		}
		if err := file.Trust(); err != nil {
			t.Fatal(err)
		}
		if _, _, err := configure([]string{"--site", site}); err != nil {
			t.Errorf("%s after trust: %v", line, err)
		}
	}
}
