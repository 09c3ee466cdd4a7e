package test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"sync"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/guide"
	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

func TestTheGuidePatchesAndRebootsThreeHostsAndNoRequestFails(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 4)
	web, balancer, site := l.Hosts[:3], l.Hosts[3], l.Site(t, nil)
	boots := map[*lab.Host]string{}
	for _, h := range web {
		h.Upload(t, "testdata/mkdeb", "/usr/local/bin/mkdeb", 0o755)
		h.Run(t, `mkdir -p /srv/debs/src/t-app/DEBIAN; echo 'deb [trusted=yes] copy:/srv/debs ./' >>/etc/apt/sources.list
			mkdeb t-app 1; dpkg -i /srv/debs/t-app-1-all.deb
			printf '#!/bin/sh\ntouch /run/reboot-required\n' | install /dev/stdin /srv/debs/src/t-app/DEBIAN/postinst; mkdeb t-app 2`)
		boots[h] = h.BootID(t)
	}
	// wantPatched checks that hosts have a version, and have rebooted since the last look.
	wantPatched := func(version string, hosts ...*lab.Host) {
		t.Helper()
		for _, h := range hosts {
			wantOutput(t, h, `dpkg-query -W -f '${Version}' t-app`, version)
			if boots[h] == h.BootID(t) {
				t.Errorf("%s was not rebooted for version %s", h.Name, version)
			}
			boots[h] = h.BootID(t)
		}
	}
	const states = `echo 'show stat' | curl -s --unix-socket /run/haproxy/admin.sock telnet://haproxy | awk -F, '$2 ~ /^h[0-9]/ { print $18 }' | cut -d' ' -f1 | xargs`
	upgrade := func(more ...string) []string {
		return append([]string{"task", "run", "packages.upgrade", "--param", "reboot=if_needed", "--yes"}, more...)
	}
	stopClient := startClient(t, l, "http://"+balancer.Address, len(web))

	guide.Run(t, "patching.md", func(script string) *exec.Cmd {
		shell := l.Command("sh", "-c", `suilctl() { "$0" "$@"; }`+"\n"+script, testbin.Program(t, testbin.Suilctl))
		shell.Dir, shell.Env = site.Dir, site.Env
		return shell
	})
	wantPatched("2", web...)
	wantOutput(t, balancer, states, "UP UP UP")

	// A host does not come back.
	for _, h := range web {
		h.Run(t, "mkdeb t-app 3")
	}
	web[0].KeepDown()
	site.Suilctl(t, upgrade("--role", "web", "--param", "reboot_timeout=3s")...).Want(t, 1, "h1: failed (apply)", "the node did not come back within 3s", "2 never tried")
	site.Suilctl(t, "status").Want(t, 0, "drained   1  h1", "and is owed hook[haproxy.enable on h4]")
	site.Suilctl(t, upgrade("h2")...).Want(t, 1, "drained nodes fill the limit on role web (h1), so no other may change")
	wantOutput(t, balancer, states, "MAINT UP UP")
	web[0].PowerOn(t)
	wantPatched("3", web[0])

	// The next run returns it to service, and its server is killed while the second host is down.
	web[1].KeepDown()
	kill := background(t, site.Command(t, testbin.Suilctl, upgrade("--role", "web")...))
	web[1].AwaitDown(t)
	kill()
	web[1].PowerOn(t)
	wantPatched("3", web[1])
	site.Suilctl(t, "status").Want(t, 0, "drained   1  h2")
	wantOutput(t, balancer, states, "UP MAINT UP")

	site.Suilctl(t, "runs", "resume", "latest", "--yes").Want(t, 0, "h2: hook[haproxy.enable on h4]: changed", "h3: hook[haproxy.drain on h4]: changed")
	wantPatched("3", web[2])
	wantOutput(t, balancer, states, "UP UP UP")
	for _, h := range web {
		if h.BootID(t) != boots[h] {
			t.Errorf("%s was rebooted twice for one upgrade", h.Name)
		}
	}
	if sent, failures := stopClient(); sent == 0 || len(failures) > 0 {
		t.Errorf("%d of %d requests failed: %v", len(failures), sent, failures)
	} else {
		t.Logf("none of %d requests failed", sent)
	}
}

// startClient sends requests until it is stopped, each on a new connection and with no second
// try. It counts them from the moment when that many different servers have answered.
func startClient(t *testing.T, l *lab.Lab, url string, servers int) (stop func() (sent int, failures []error)) {
	t.Helper()
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{DialContext: l.Dial, DisableKeepAlives: true}}
	ctx, cancel := context.WithCancel(t.Context())
	var sending sync.WaitGroup
	var sent int
	var failures []error
	sending.Go(func() {
		for seen := map[string]bool{}; ; time.Sleep(25 * time.Millisecond) {
			switch name, err := getPage(ctx, client, url); {
			case ctx.Err() != nil:
				return
			case len(seen) == servers:
				if sent++; err != nil {
					failures = append(failures, err)
				}
			case err == nil && len(name) == len("h1"): // Until it is set up, nginx has a page of its own.
				seen[name] = true
			}
		}
	})
	stop = func() (int, []error) {
		cancel()
		sending.Wait()
		return sent, failures
	}
	t.Cleanup(func() { stop() })
	return stop
}

func getPage(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("at %s: %s", time.Now().Format(time.TimeOnly), response.Status)
	}
	page, err := io.ReadAll(response.Body)
	return string(page), err
}
