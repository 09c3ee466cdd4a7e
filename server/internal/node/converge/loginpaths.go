package converge

import (
	"maps"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// pathsProbes asks which paths the login uses, now or in whatever wayin.sh checks of the next boot. It takes the node a few milliseconds.
func (l Login) pathsProbes() []*executorv1.Probe {
	if l.Confirm == nil {
		return nil
	}
	return []*executorv1.Probe{{Kind: &executorv1.Probe_References{References: &executorv1.ReferencesProbe{
		Users: l.Users,
		InHome: []string{
			".ssh/*", ".ssh/authorized_keys", ".k5login", ".pam_environment",
			".profile", ".bash_profile", ".bash_login", ".bashrc", ".zshenv", ".cshrc", ".tcshrc", ".config/fish/*", ".config/fish/conf.d/*",
		},
		Roots: []string{
			"/etc/ssh/*", "/etc/ssh/*/*", "/etc/default/ssh", "/etc/sysconfig/sshd", "/etc/hosts.allow", "/etc/hosts.deny",
			"/etc/systemd/system/ssh*", "/etc/systemd/system/ssh*/*", "/etc/systemd/system/service.d/*",
			"/etc/nftables*", "/etc/nftables*/*", "/etc/sysconfig/nftables.conf", "/etc/systemd/system/nftables*", "/etc/systemd/system/nftables*/*",
			"/etc/systemd/system/default.target", "/etc/systemd/system/systemd-user-sessions*", "/etc/systemd/system/systemd-user-sessions*/*",
			"/etc/sudoers", "/etc/sudoers.d/*", "/etc/sudo.conf",
			"/etc/pam.d/*", "/etc/security/*", "/etc/security/*/*", "/etc/nologin", "/etc/environment", "/etc/nsswitch.conf", "/etc/ld.so.preload",
			"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/shells",
			"/etc/profile", "/etc/profile.d/*", "/etc/bash.bashrc", "/etc/bashrc", "/etc/zsh/zshenv", "/etc/csh.cshrc",
		},
		// Packages' programs name no site's files, and other accounts' homes have no part in this login.
		Opaque: []string{
			"/dev/", "/proc/", "/sys/", "/tmp/", "/var/log/",
			"/usr/bin/", "/usr/sbin/", "/usr/lib", "/usr/share/", "/etc/passwd", "/etc/shadow", "/etc/ssh/moduli",
		},
		Wanted: kind.PlainFolders(),
	}}}}
}

// loginPaths holds each path that the login was seen to use during the run. None
// is forgotten, since an undo may bring back the setting that named it.
type loginPaths struct {
	used map[string]bool
	// incomplete says that the node has failed to list them.
	incomplete bool
}

func (p *loginPaths) learn(answers []*executorv1.Observation) {
	if p.used == nil {
		p.used = make(map[string]bool)
	}
	for _, answer := range answers {
		p.incomplete = p.incomplete || answer.GetReferences() == nil
		maps.Copy(p.used, setOf(answer.GetReferences().GetPaths()))
	}
}

// uses reports whether a login may depend on what is at a path.
func (p *loginPaths) uses(path string) bool {
	for used := range p.used {
		if strings.HasPrefix(path+"/", used+"/") || strings.HasPrefix(used, path+"/") {
			return true
		}
	}
	return p.incomplete
}
