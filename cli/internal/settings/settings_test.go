package settings_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"suil.dev/suil/cli/internal/settings"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/siteenv"
)

// load reads the settings from inside a new, trusted site, as a user with two logins of
// which none is current. Words of command that hold "SUIL_" are the environment.
func load(t *testing.T, dotEnv, command string) (s *settings.Settings, site string) {
	t.Helper()
	site = t.TempDir()
	for name, text := range map[string]string{"data/common.yaml": "", ".env": dotEnv, "other.pem": "other CA"} {
		path := filepath.Join(site, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(site, "data"))
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SUIL_") {
			t.Setenv(name, "") // so that it is restored
			os.Unsetenv(name)
		}
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	if err := (&settings.Logins{Format: 1, Saved: []settings.Login{prod(), staging()}}).Write(); err != nil {
		t.Fatal(err)
	}

	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(flags)
	if err := flags.Parse(strings.Fields(command)); err != nil {
		t.Fatal(err)
	}
	for _, variable := range flags.Args() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	file, err := siteenv.Read(site)
	if err := errors.Join(err, file.Trust()); err != nil {
		t.Fatal(err)
	}
	s, err = settings.Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	return s, site
}

func prod() settings.Login {
	return settings.Login{Name: "prod", Server: "prod.test:7845", Token: "prod token", CA: "prod CA"}
}

func staging() settings.Login {
	return settings.Login{Name: "staging", Server: "staging.test:1", Token: "staging token", CA: "staging CA"}
}

func TestFlagBeatsEnvironmentBeatsDotEnv(t *testing.T) {
	for command, want := range map[string]string{
		"":                             "a",
		"SUIL_STATE=b":                 "data/b",
		"SUIL_STATE=b --state c":       "data/c",
		"--state ../d SUIL_SERVER=x.y": "d",
	} {
		t.Run(command, func(t *testing.T) {
			if s, site := load(t, "SUIL_STATE=a", command); s.State != filepath.Join(site, want) {
				t.Errorf("got %s, want %s", s.State, want)
			}
		})
	}
}

func TestRecipientsKeepSSHKeysWhole(t *testing.T) {
	s, _ := load(t, `SUIL_AGE_RECIPIENT="age1a age1b, ssh-ed25519 AAAA alice\nage1c"`, "")
	if diff := cmp.Diff([]string{"age1a", "age1b", "ssh-ed25519 AAAA alice", "age1c"}, s.Recipients); diff != "" {
		t.Error(diff)
	}
}

func TestWhichServerGetsWhichToken(t *testing.T) {
	for name, c := range map[string]struct {
		dotEnv, command string
		want            *settings.Login
		wantErr         string
	}{
		"nothing set is embedded":         {},
		"a context":                       {command: "--context prod", want: new(prod())},
		"an address finds its login":      {command: "--server https://PROD.test/", want: new(prod())},
		".env may choose a login":         {dotEnv: "SUIL_CONTEXT=staging", want: new(staging())},
		"local beats .env":                {dotEnv: "SUIL_SERVER=prod.test", command: "--context local"},
		"an empty variable undoes .env":   {dotEnv: "SUIL_SERVER=prod.test", command: "SUIL_SERVER="},
		".env cannot move a context":      {dotEnv: "SUIL_SERVER=other.test\nSUIL_TOKEN=t", command: "--context prod", want: new(prod())},
		".env cannot change a login's CA": {dotEnv: "SUIL_SERVER=prod.test\nSUIL_CA=other.pem", want: new(prod())},
		"another server gets no token":    {dotEnv: "SUIL_SERVER=other.test", wantErr: "no token for other.test:7845"},
		"nor does another port":           {dotEnv: "SUIL_SERVER=prod.test:1", wantErr: "no token for prod.test:1"},
		"nor when a context is named too": {dotEnv: "SUIL_SERVER=other.test\nSUIL_CONTEXT=prod", wantErr: `context "prod" is not a login to other.test:7845`},
		"a token of one's own": {
			dotEnv: "SUIL_SERVER=other.test\nSUIL_CA=other.pem", command: "SUIL_TOKEN=mine",
			want: &settings.Login{Server: "other.test:7845", Token: "mine", CA: "other CA"},
		},
		"it trusts the saved CA": {
			command: "--server prod.test SUIL_TOKEN=mine",
			want:    &settings.Login{Server: "prod.test:7845", Token: "mine", CA: "prod CA"},
		},
		"an unknown context": {command: "--context prd", wantErr: `no context is named "prd"`},
		"not an address":     {command: "--server unix:///run/x --token t", wantErr: "is not a server's address"},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := load(t, c.dotEnv, c.command)
			got, err := s.Remote()
			if (err != nil) != (c.wantErr != "") || err != nil && !strings.Contains(fault.Text(err), c.wantErr) {
				t.Errorf("got error %v, want %q", err, c.wantErr)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
