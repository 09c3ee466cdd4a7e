package main

import (
	"flag"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/manpage"
	"suil.dev/suil/server/internal/serve/daemon"
)

//go:generate go test -run TestTheManPageIsCurrent -update

var update = flag.Bool("update", false, "write the man page")

func TestTheManPageIsCurrent(t *testing.T) {
	page := manpage.New("suild", 8, "Suil's central server")
	page.Section("Synopsis")
	page.Text(synopsis)
	page.Section("Description")
	page.Text("suild keeps the revisions of a site, plans and applies them on request or by a schedule, and records every run.\n" +
		"suilctl(1) is its client. Every call needs TLS and a token.")
	page.Section("Flags")
	page.Flags(declareFlags(new(daemon.Config), new(rawFlags)))
	page.Section("Environment")
	page.Text(strings.TrimSpace(variables))
	page.Section("Signals")
	page.Text("After SIGTERM or SIGINT, suild waits for the running nodes to finish. After a second signal, it waits only for their current operations. A third ends the process at once.")
	page.Text("On SIGHUP, suild reads the file of --policy again, if it has one. It goes on serving if its log cannot be written.")
	page.Section("Files")
	page.Text("The packaged suild.service uses these.")
	page.Item("/etc/suil/suild.env", "Its settings.")
	page.Item("/etc/suil/ssh", "The SSH keys and known_hosts files that a pushed site may use.")
	page.Item("/var/lib/suil", "The store, the CA and admin.token. Removing the package leaves them.")
	page.Section("See also")
	page.Text("suilctl(1), and install.md, server.md and operations.md in share/doc/suilctl/guides under /usr or the prefix of the installation.")
	page.Check(t, *update)
}
