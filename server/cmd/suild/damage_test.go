package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/testkit/testbin"
)

func TestADamagedOrMissingStoreIsRefusedByBothPrograms(t *testing.T) {
	for how, spoil := range map[string]func(string) error{
		"is damaged: it is empty":     func(path string) error { return os.Truncate(path, 0) },
		"is damaged: it is cut short": func(path string) error { return os.Truncate(path, 4*int64(os.Getpagesize())) },
		"is missing":                  os.Remove,
	} {
		site := folderOf(t, map[string]string{"data/common.yaml": ""})
		must(t, run([]string{"reset-admin", "--site", site}))
		path, token := filepath.Join(site, ".suil/store.db"), read(t, site, ".suil/admin.token")
		must(t, spoil(path))
		before, _ := os.ReadFile(path)

		for _, command := range []string{"suild --listen 127.0.0.1:0", "suild check", "suild reset-admin", "suilctl runs list"} {
			args := append(strings.Fields(command), "--site", site)
			program := exec.CommandContext(t.Context(), testbin.Program(t, args[0]), args[1:]...)
			program.Env = []string{"HOME=" + site}
			out, _ := program.CombinedOutput()
			if program.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), path+" "+how) || !strings.Contains(string(out), "suild restore") {
				t.Errorf("%s ended with %v:\n%s", command, program.ProcessState, out)
			}
		}
		if after, _ := os.ReadFile(path); string(after) != string(before) || read(t, site, ".suil/admin.token") != token {
			t.Errorf("a store that %s was changed, or the token was", how)
		}
	}
}

func TestCheckVerifiesAServedStoreAndItsBackup(t *testing.T) {
	site := folderOf(t, map[string]string{"data/common.yaml": ""})
	start(t, site)
	backup, restored := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	must(t, run([]string{"check", "--site", site}))
	must(t, run([]string{"backup", backup, "--site", site}))
	must(t, run([]string{"check", backup}))
	must(t, run([]string{"restore", backup, "--state", restored}))
	must(t, run([]string{"check", filepath.Join(restored, "store.db")}))

	must(t, os.Truncate(backup, int64(len(read(t, backup))-1)))
	if err := run([]string{"check", backup}); err == nil || !strings.Contains(err.Error(), "not a whole backup") {
		t.Errorf("checking a backup that is cut short returned %v", err)
	}
}

func wantFailure(t *testing.T, want, unwanted string, args ...string) {
	t.Helper()
	err := run(args)
	if err == nil || !strings.Contains(fault.Text(err), want) || strings.Contains(fault.Text(err), unwanted) {
		t.Errorf("suild %s returned %v, with the hint %q", args, err, fault.HintOf(err))
	}
}

func TestCheckLoadsTheKeys(t *testing.T) {
	site := folderOf(t, map[string]string{"data/common.yaml": ""})
	start(t, site)
	state, backup := filepath.Join(site, ".suil"), filepath.Join(t.TempDir(), "backup")
	for _, key := range []string{"store.key", "ca.key"} {
		must(t, os.Truncate(filepath.Join(state, key), 0))
		wantFailure(t, key, "move the folder", "check", "--state", state)
	}
	must(t, run([]string{"backup", backup, "--state", state}))
	wantFailure(t, "ca.key", "move the folder", "check", backup)
	wantFailure(t, "ca.key", "move the folder", "restore", backup, "--state", t.TempDir())
}

func TestAdviceSuitsWhatWasNamed(t *testing.T) {
	healthy := t.TempDir()
	must(t, run([]string{"reset-admin", "--state", healthy}))
	must(t, run([]string{"check", healthy}))

	ofPostgreSQL := folderOf(t, map[string]string{"admin.token": "", "backup": ""})
	wantFailure(t, "use an earlier backup", "move the folder", "check", filepath.Join(ofPostgreSQL, "backup"))
	for _, state := range []string{ofPostgreSQL, t.TempDir()} {
		for _, command := range [][]string{{"check"}, {"compact"}, {"backup", filepath.Join(t.TempDir(), "backup")}} {
			wantFailure(t, "pg_dump", "--store", append(command, "--state", state)...)
		}
	}
}
