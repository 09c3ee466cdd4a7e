package test

import (
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// declaring returns a site in which the hosts run one module, whose resources
// function has the given body.
func declaring(t *testing.T, l *lab.Lab, body string, hosts ...*lab.Host) *lab.Site {
	t.Helper()
	s := l.Site(t, map[string]string{
		"data/roles/app.yaml":     "modules: [app]\n",
		"modules/app/module.yaml": "description: What the test declares.\n",
	})
	redeclare(t, s, body)
	for _, h := range hosts {
		s.Write(t, "data/nodes/"+h.Name+".yaml", "role: app\n")
	}
	return s
}

func redeclare(t *testing.T, s *lab.Site, body string) {
	t.Helper()
	s.Write(t, "modules/app/main.star", "def resources(config, node):\n    "+strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n    ")+"\n")
}

func applyExits(t *testing.T, s *lab.Site, code int, texts ...string) {
	t.Helper()
	s.Suilctl(t, "apply", "--yes", "--detailed-exitcodes").Want(t, code, texts...)
}

func wantOutput(t *testing.T, h *lab.Host, script, want string) {
	t.Helper()
	if got := h.Run(t, script); got != want {
		t.Errorf("%s: %s printed %q, want %q", h.Name, script, got, want)
	}
}

func TestWebServersConvergeStayConvergedAndAreRepaired(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 3)
	s := declaring(t, l, `
group("editors", gid = 2100)
user("ann", groups = ["editors"], shell = "/bin/bash")
package("nginx-light")
stock = symlink("/etc/nginx/sites-enabled/default", state = "absent")
file("/srv/site/index.html", content = "served by %s\n" % node.name, owner = "ann", group = "www-data")
file("/srv/odd/a b/'c' \"$(touch d)\"", content = "just a path")
vhost = file("/etc/nginx/conf.d/site.conf", content = "server { listen 8080; root /srv/site; }\n", validate_set = ["nginx", "-t"])
service("nginx", running = True, enabled = True, reload_on = [stock, vhost])
check("listening", tcp = "127.0.0.1:8080")
`, l.Hosts...)
	h1, h2, h3 := l.Hosts[0], l.Hosts[1], l.Hosts[2]
	wantServing := func() {
		t.Helper()
		for _, h := range l.Hosts {
			if page := l.Get(t, "http://"+h.Address+":8080/"); strings.TrimSpace(page) != "served by "+h.Name {
				t.Errorf("%s serves %q", h.Name, page)
			}
		}
	}

	const snapshot = `find /etc /srv /var/lib/apt /var/lib/dpkg -printf '%p %C@\n' | sort`
	h1.Run(t, snapshot+" >/run/before")
	s.Suilctl(t, "plan", "--detailed-exitcodes").Want(t, exitChanged, "+served by h1", "+server { listen 8080;")
	wantOutput(t, h1, snapshot+" | comm -3 /run/before -", "")

	s.Suilctl(t, "apply", "--plan", "latest", "--yes", "--detailed-exitcodes").Want(t, exitChanged)
	wantServing()
	wantOutput(t, h1, `ls /etc/nginx/sites-enabled; id -Gn ann; cat /srv/odd/*/*`, "ann editors\njust a path")
	applyExits(t, s, exitUnchanged, "0 operations sent")

	h1.Run(t, "echo defaced >/srv/site/index.html")
	h2.Run(t, "systemctl stop nginx")
	h3.Run(t, "usermod -s /bin/sh ann")
	applyExits(t, s, exitChanged, "-defaced", "3 operations sent")
	wantServing()
	wantOutput(t, h3, "getent passwd ann | cut -d: -f7", "/bin/bash")

	// nginx can only judge a virtual host where it is installed.
	redeclare(t, s, `
group("editors")
user("ann", groups = ["editors"])
vhost = file("/etc/nginx/conf.d/site.conf", content = "server { lisen 8080; }\n", validate_set = ["nginx", "-t"])
service("nginx", subscribe = [vhost])
`)
	applyExits(t, s, exitFailed, `unknown directive "lisen"`)
	wantOutput(t, h1, "cat /etc/nginx/conf.d/site.conf", "server { listen 8080; root /srv/site; }")
	wantServing()
	for _, h := range l.Hosts {
		h.AssertNoTrace(t)
	}
}

func TestOneModulesBadPackageDoesNotStopItsNeighbours(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	s := declaring(t, l, `package("no-such-package")`, h)
	s.Write(t, "data/roles/app.yaml", "modules: [app, tools]\n")
	s.Write(t, "modules/tools/module.yaml", "description: Tools.\n")
	s.Write(t, "modules/tools/main.star", "def resources(config, node):\n    package('tree')\n    package('less')\n")

	if r := s.Suilctl(t, "apply", "--yes"); r.Code != 1 || !strings.Contains(r.Stdout, "package[no-such-package]: failed") {
		t.Fatalf("exit status %d:\n%s%s", r.Code, r.Stdout, r.Stderr)
	}
	wantOutput(t, h, "grep '^Install:' /var/log/apt/history.log | grep tree: | grep -c less:", "1")
}
