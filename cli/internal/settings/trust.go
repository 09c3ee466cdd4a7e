package settings

import (
	"os/exec"

	"suil.dev/suil/internal/fault"
)

// refuseCommittedDotEnv stops a .env that Git tracks from running a program or redirecting the user's
// token. It must be as safe to validate somebody's branch as to read it.
func (s *Settings) refuseCommittedDotEnv() error {
	ownToken := s.Token != "" && s.sources["token"] > fromDotEnv
	for _, setting := range []struct {
		name      string
		dangerous bool
	}{
		{"classifier", s.Classifier != ""},
		{"ssh-config", s.SSHConfig != "" && s.SSHConfig != "none"},
		{"server", s.Server != "" && ownToken},
		{"ca", s.CA != "" && ownToken},
	} {
		if setting.dangerous && s.sources[setting.name] == fromDotEnv && tracked(s.Site, ".env") {
			return fault.Errorf(".env sets %s, but Git tracks it, so anyone who commits could have written that", variable(setting.name)).
				Hint("set it in the environment, or run \"git rm --cached .env\"")
		}
	}
	return nil
}

func tracked(dir, file string) bool {
	return exec.Command("git", "-C", dir, "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", file).Run() == nil
}
