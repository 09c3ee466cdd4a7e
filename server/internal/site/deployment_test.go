package site

import "testing"

func TestAnAddressThatCannotBeDialedIsRefused(t *testing.T) {
	for jumps, want := range map[string]string{
		"h2:port":     `"port" is not a port`,
		"h2:0":        `"0" is not a port`,
		"h2:65536,h1": `"65536" is not a port`,
		"h2,,h1":      `"" is not a host name`,
		",h1":         `"" is not a host name`,
		"admin@":      `"" is not a host name`,
		"@h2":         `"" is not a user name`,
		"h2:22:22":    `"h2:22:22" is not a host name`,
		"h1 h2":       `"h1 h2" is not a host name`,
	} {
		reports(t, files{"nodes/a": "deployment:\n  ssh_proxy_jump: '" + jumps + "'"}, "data/nodes/a.yaml:2:19: deployment.ssh_proxy_jump: "+want)
	}
	reports(t, files{
		"nodes/a": "deployment:\n  ssh_host: a;b\n  ssh_user: a$b",
		"nodes/b": "deployment: {ssh_proxy_jump: 'edge, ssh://ops@[2001:db8::1]:2201,::1'}",
		"nodes/c": "deployment: {ssh_proxy_jump: none}",
	},
		`data/nodes/a.yaml:2:13: deployment.ssh_host: "a;b" is not a host name`,
		`data/nodes/a.yaml:3:13: deployment.ssh_user: "a$b" is not a user name`,
	)
}
