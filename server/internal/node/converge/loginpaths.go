package converge

import (
	"maps"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// pathsProbes asks which paths the login uses. It costs the node next to nothing, so an apply asks
// along with its other probes. Harmless changes then need no round trip of their own to be told apart.
func (l Login) pathsProbes() []*executorv1.Probe {
	if l.Confirm == nil {
		return nil
	}
	return []*executorv1.Probe{{Kind: &executorv1.Probe_References{References: &executorv1.ReferencesProbe{
		Users:    l.Users,
		InHome:   []string{".", ".ssh", ".ssh/authorized_keys"},
		Roots:    []string{"/etc/ssh", "/etc/sudoers", "/etc/sudoers.d", "/etc/sudo.conf", "/etc/pam.d", "/etc/profile", "/etc/profile.d"},
		Prefixes: kind.PlainFolders(),
	}}}}
}

// loginPaths holds the start of each path that the login has used during the run. None
// is forgotten, since an undo may bring back the setting that named it.
type loginPaths struct {
	starts map[string]bool
	// incomplete says that the node has failed to list them.
	incomplete bool
}

func (p *loginPaths) learn(answers []*executorv1.Observation) {
	if p.starts == nil {
		p.starts = make(map[string]bool)
	}
	for _, answer := range answers {
		p.incomplete = p.incomplete || answer.GetReferences() == nil
		maps.Copy(p.starts, setOf(answer.GetReferences().GetPaths()))
	}
}

// uses reports whether a login may depend on what is at a path.
func (p *loginPaths) uses(path string) bool {
	for start := range p.starts {
		if strings.HasPrefix(path, start) || strings.HasPrefix(start, path+"/") {
			return true
		}
	}
	return p.incomplete
}

// files returns the patterns of the files that configure sshd and sudo, or hold the login's keys.
func (p *loginPaths) files() []string {
	files := []string{"/etc/ssh/*", "/etc/ssh/*/*", "/etc/default/ssh", "/etc/sysconfig/sshd", "/etc/sudo.conf", "/etc/sudoers", "/etc/sudoers.d/*", "/etc/pam.d/*"}
	for _, start := range slices.Sorted(maps.Keys(p.starts)) {
		if strings.HasSuffix(start, "/authorized_keys") {
			files = append(files, start)
		}
	}
	return files
}
