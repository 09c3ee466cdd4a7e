package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server"
)

func TestInitSiteOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	ignore := filepath.Join(dir, ".gitignore")
	if err := os.WriteFile(ignore, []byte("mine\n.env"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := server.InitSite(dir); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(ignore); !strings.HasPrefix(string(got), "mine\n.env\n.suil/\n") {
		t.Errorf(".gitignore is %q", got)
	}
	if _, err := server.InitSite(dir); err == nil || !strings.Contains(fault.Text(err), "already exists") {
		t.Errorf("the second time: %v", err)
	}
}

func TestWhoCanOpenASecret(t *testing.T) {
	dir := t.TempDir()
	public := map[string]string{}
	for _, name := range []string{"own", "team", "extra", "chosen"} {
		var err error
		if public[name], err = server.GenerateKey(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := server.GenerateKey(filepath.Join(dir, "own")); err == nil {
		t.Error("a key was overwritten")
	}
	if err := os.CopyFS(dir, fstest.MapFS{"data/common.yaml": {Data: []byte("recipients: " + public["team"])}}); err != nil {
		t.Fatal(err)
	}
	for want, s := range map[string]server.Secrets{
		"own":        {},
		"team":       {Site: dir},
		"team extra": {Site: dir, ExtraRecipients: []string{public["extra"]}},
		"chosen":     {Site: dir, ExtraRecipients: []string{public["extra"]}, Recipients: []string{public["chosen"]}},
	} {
		s.KeyFile = filepath.Join(dir, "own")
		value, err := s.Encrypt([]byte("short"), "")
		if err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		for name := range public {
			got, _ := server.Secrets{KeyFile: filepath.Join(dir, name)}.Decrypt(value)
			if opens := string(got) == "short"; opens != strings.Contains(want, name) {
				t.Errorf("a secret for %s opens with %s: %t", want, name, opens)
			}
		}
	}
}
