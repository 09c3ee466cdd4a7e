package kind

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

func TestSymbolicModesDoWhatChmodDoes(t *testing.T) {
	if version, _ := exec.Command("chmod", "--version").Output(); !strings.Contains(string(version), "GNU") {
		t.Skip("this needs GNU chmod")
	}
	folder := t.TempDir()
	file, directory := filepath.Join(folder, "file"), filepath.Join(folder, "directory")
	wantError(t, os.WriteFile(file, nil, 0o600), "")
	wantError(t, os.Mkdir(directory, 0o700), "")
	t.Cleanup(func() { _ = os.Chmod(directory, 0o700) })

	clause := rapid.StringMatching(`[ugoa]{1,2}([-+=]([ugo]|[rwxXst]{0,3})){1,2}`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(clause, 1, 3).Draw(t, "clauses"), ",")
		start := rapid.Uint32Range(0, uint32(allBits)).Draw(t, "start")
		rule, err := parseSymbolic(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{file, directory} {
			if err := syscall.Chmod(path, start); err != nil {
				t.Fatal(err)
			}
		}
		if out, err := exec.Command("chmod", text, file, directory).CombinedOutput(); err != nil {
			t.Fatalf("chmod: %v: %s", err, out)
		}
		for _, path := range []string{file, directory} {
			var stat syscall.Stat_t
			if err := syscall.Stat(path, &stat); err != nil {
				t.Fatal(err)
			}
			got, want := rule.apply(Mode(start), path == directory), Mode(stat.Mode)&allBits
			if got != want {
				t.Fatalf("%s makes the %s %v into %v, and chmod into %v", text, filepath.Base(path), Mode(start), got, want)
			}
			if rule.settles() && rule.apply(got, path == directory) != got {
				t.Fatalf("%s is accepted, but changes %v again", text, got)
			}
		}
	})
}

func TestModesThatCannotHoldAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"+x": "umask", "u+x,-w": "umask", "u=g,g=o": "every run", "g+X,u+x": "every run",
		"u+q": "not a symbolic", "u+x,": "not a symbolic", "u=gw": "not a symbolic", "-644": "not a symbolic", "rw": "not an octal",
		strings.Repeat("u+x,", 20) + "u+x": "at most 64",
	} {
		_, err := ParseModeRule(text)
		wantError(t, err, want)
	}
}

func TestOnlyAModeThatSaysWhoReadsAdmitsASecret(t *testing.T) {
	for text, want := range map[string]struct{ states, private bool }{
		"0644": {true, false}, "0640": {true, true}, "a+r": {true, false}, "u=rw,go=": {true, true}, "o-r": {true, true},
		"go-w": {false, false}, "a-s": {false, false}, "g-r": {false, true}, "o=g": {false, false},
	} {
		rule, err := ParseModeRule(text)
		wantError(t, err, "")
		if f := (&File{Mode: &rule}); StatesMode(f) != want.states || StatesPrivateMode(f) != want.private {
			t.Errorf("%s: states a mode: %v, a private one: %v", text, StatesMode(f), StatesPrivateMode(f))
		}
	}
}
