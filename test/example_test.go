package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

func TestTheExampleSiteConvergesInOneApply(t *testing.T) {
	t.Parallel()
	if lab.Suite() == lab.DebianTesting {
		t.Skip("the site names the versions of PHP and PostgreSQL, which only a released Debian keeps")
	}
	l := lab.Start(t, 4)
	balancer, app, db := l.Hosts[0], l.Hosts[1], l.Hosts[3]
	s := l.Site(t, nil)
	for _, folder := range []string{"data", "modules"} {
		if err := os.RemoveAll(filepath.Join(s.Dir, folder)); err != nil {
			t.Fatal(err)
		}
		if err := os.CopyFS(filepath.Join(s.Dir, folder), os.DirFS("../"+folder)); err != nil {
			t.Fatal(err)
		}
	}
	s.Suilctl(t, "secret", "keygen").Want(t, 0)
	script, err := filepath.Abs("make-example-secrets.sh")
	if err != nil {
		t.Fatal(err)
	}
	secrets := exec.CommandContext(t.Context(), script)
	secrets.Dir = s.Dir
	secrets.Env = append(slices.Clone(s.Env), "PATH="+filepath.Dir(testbin.Program(t, "suilctl"))+":"+os.Getenv("PATH"))
	if said, err := secrets.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}

	s.Suilctl(t, "module", "test", "haproxy", "shop", "postgresql").Want(t, 0)
	applyExits(t, s, exitChanged)
	// curl trusts the site's CA only through the node's own store.
	pages := db.Run(t, `for _ in 1 2; do curl -fsS https://$1/; done`, balancer.Address)
	for _, name := range []string{"h2", "h3"} {
		if want := "Served by " + name + ", which reaches its database over TLS"; !strings.Contains(pages, want) {
			t.Errorf("no page says %q:\n%s", want, pages)
		}
	}
	wantOutput(t, balancer, "nft list ruleset | grep -c 'dport 443'", "1")
	wantOutput(t, db, "curl -sk --connect-timeout 1 https://"+app.Address+":8443/ || echo closed", "closed")
	wantOutput(t, app, `/usr/sbin/php-fpm* -i | grep ^memory_limit`, "memory_limit => 256M => 256M")
	app.Run(t, `grep -F "h4 $1" /etc/ssh/ssh_known_hosts2`, db.HostKey)
	s.Suilctl(t, "plan", "--detailed-exitcodes").Want(t, exitUnchanged)

	// The settings that replaced the package's own stay, so the certificate that they name must too.
	s.Write(t, "data/roles/db.yaml", "groups: [servers, secrets]\n")
	s.Suilctl(t, "apply", "h4", "--prune", "--yes").Want(t, 0, "setting[postgresql ssl_", "] names ")
	wantOutput(t, db, `systemctl restart 'postgresql@*-main'; cd /; runuser -u postgres -- psql -Atc 'SHOW ssl'`, "on")
}
