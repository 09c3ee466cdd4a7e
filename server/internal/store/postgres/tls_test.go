package postgres

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAHostBeyondThisMachineIsVerifiedUnlessAModeIsStated(t *testing.T) {
	services := filepath.Join(t.TempDir(), "services")
	if err := os.WriteFile(services, []byte("[lax]\nhost=db\nsslmode=prefer\n[silent]\nhost=db\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ url, env, want string }{
		{"u@db/suil", "", "verified"},
		{"192.0.2.1", "", "verified"},
		{"[2001:db8::1]:5433/suil?", "", "verified"},
		{"/suil?host=db", "", "verified"},
		{"/suil", "PGHOST=db", "verified"},
		{"localhost.example.com/suil?sslmode=", "", "verified"},
		{"u:a?sslmode=disable@db/suil?application_name=sslmode", "", "verified"},
		{"/suil?service=silent", "", "verified"},
		{"localhost,db,db2/suil", "", "unverified plain verified verified"},
		{"127.0.0.2/suil", "", "unverified plain"},
		{"[::1]/suil", "", "unverified plain"},
		{"/suil?host=/run/postgresql", "", "plain"},
		{"db/suil?sslmode=prefer", "", "unverified plain"},
		{"db/suil?ssl=true", "", "unverified"},
		{"db/suil", "PGSSLMODE=disable", "plain"},
		{"/suil?service=lax", "", "unverified plain"},
		{"/suil", "PGSERVICE=lax", "unverified plain"},
	} {
		t.Run(test.url+" "+test.env, func(t *testing.T) {
			t.Setenv("PGSERVICEFILE", services)
			t.Setenv("PGSSLMODE", "")
			if name, value, ok := strings.Cut(test.env, "="); ok {
				t.Setenv(name, value)
			}
			config, err := parseURL("postgres://" + test.url)
			if err == nil {
				_, err = requireTLS("postgres://"+test.url, &config.ConnConfig.Config)
			}
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, attempt := range attemptsOf(&config.ConnConfig.Config) {
				switch c := attempt.TLSConfig; {
				case c == nil:
					got = append(got, "plain")
				case c.InsecureSkipVerify || c.ServerName != attempt.Host:
					got = append(got, "unverified")
				default:
					got = append(got, "verified")
				}
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("the attempts are %v, want %s", got, test.want)
			}
		})
	}
}
