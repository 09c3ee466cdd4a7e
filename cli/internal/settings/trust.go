package settings

import (
	"github.com/spf13/pflag"

	"suil.dev/suil/internal/siteenv"
)

// DotEnv is like [Load] for the command that accepts a .env: it also returns the file, and does not ask for trust.
func DotEnv(flags *pflag.FlagSet) (*Settings, siteenv.File, error) {
	s, err := load(flags)
	if err == nil {
		_, err = s.SiteFolder()
	}
	if err != nil {
		return nil, siteenv.File{}, err
	}
	return s, s.dotEnv, nil
}

// checkTrust stops a .env that the user has not accepted from starting a program or redirecting
// the user's token. It must be as safe to validate somebody's branch as to read it.
func (s *Settings) checkTrust() error {
	ownToken := s.Token != "" && s.sources["token"] > fromDotEnv
	for _, setting := range []struct {
		name      string
		dangerous bool
	}{
		{"classifier", s.Classifier != ""},
		{"ssh-config", s.SSHConfig != "" && s.SSHConfig != "none"},
		{"server", s.Server != "" && ownToken},
		{"ca", s.CA != "" && ownToken},
		{"context", s.Context != "" && s.Context != Local && ownToken},
	} {
		if err := s.requireTrust(setting.name, setting.dangerous); err != nil {
			return err
		}
	}
	return nil
}

// requireTrust refuses a dangerous setting that comes from a .env which the user has not accepted.
func (s *Settings) requireTrust(name string, dangerous bool) error {
	if !dangerous || s.sources[name] != fromDotEnv {
		return nil
	}
	return s.dotEnv.RequireTrust(variable(name))
}
