package converge

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/complaint"
)

var (
	//go:embed wayin.sh
	wayInScript string
	//go:embed boot.sh
	bootScript string
	//go:embed vital.sh
	vitalScript string
)

// reviveScript starts the units, given as its arguments, that ran before the changes and have died.
// sshd counts as dead even if it was stopped in good order.
//
// systemd 257 can lose track of a running sshd when its unit is enabled again. Starting it then
// fails, and that removes /run/sshd, without which the sshd that still listens admits nobody.
const reviveScript = `
[ ! -d /run/sshd ] || trap 'mkdir -p -m 755 /run/sshd' EXIT
for unit; do
	case $unit in
	ssh.* | sshd.*) ! systemctl --quiet is-active "$unit" ;;
	*) systemctl --quiet is-failed -- "$unit" ;;
	esac || continue
	systemctl reset-failed -- "$unit"
	systemctl start -- "$unit"
done`

// rereadScript has sshd, if it is among those units, read its configuration again.
const rereadScript = `
for unit; do
	case $unit in ssh.service | sshd.service) systemctl try-reload-or-restart "$unit" ;; esac
done`

// wayIn is what a login cannot show of the way in to a node, since it
// matters only when sshd or the node starts again.
type wayIn struct {
	// known says that the node gave a whole answer.
	known bool
	// facts holds the lines of wayin.sh by their first word:
	//
	//	keys          the authorized_keys in the home of a login
	//	running       a unit that runs
	//	option        an argument of the next sshd
	//	listen        an address that it listens on
	//	settings      a checksum of its host keys, and of its settings for this login
	//	sandbox       a setting of its unit that confines it
	//	sshd, visudo  a complaint of that program
	//	fault         any other reason that a later login would fail
	//	untried       a warning that the boot's firewall could not be tried
	//	rules         a checksum of that firewall
	//	neighbour     the next hop to the server, and the interface that leads there
	facts map[string][]string
}

// inspect asks a node about the way in. It returns an error only if the connection broke.
func inspect(ctx context.Context, node *observer, login Login) (*wayIn, error) {
	if !login.Client.IsValid() || !login.Server.IsValid() {
		return new(wayIn), nil
	}
	args := []string{login.Client.Addr().String(), fmt.Sprint(login.Client.Port()), login.Server.Addr().String(), fmt.Sprint(login.Server.Port())}
	text, err := node.run(ctx, script(bootScript+wayInScript, append(args, login.Users...)...))
	w := &wayIn{known: strings.HasSuffix(text, "\nend\n"), facts: make(map[string][]string)}
	for line := range strings.Lines(text) {
		word, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		w.facts[word] = append(w.facts[word], rest)
	}
	if listens := w.facts["listen"]; len(listens) > 0 && !slices.ContainsFunc(listens, func(at string) bool { return accepts(at, login.Server) }) {
		w.facts["fault"] = append(w.facts["fault"], fmt.Sprintf("the next sshd would not listen on %s", login.Server))
	}
	return w, err
}

// accepts reports whether listening on an address may take in a connection to server.
func accepts(listen string, server netip.AddrPort) bool {
	address, _, _ := strings.Cut(listen, " ") // A routing domain may follow.
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return true
	}
	// systemd's sockets take IPv4 on the IPv6 wildcard too.
	wildcard := at.Addr().IsUnspecified() && (at.Addr().Is6() || server.Addr().Is4())
	return at.Port() == server.Port() && (wildcard || at.Addr().WithZone("") == server.Addr().WithZone(""))
}

// worseThan returns what would block a later login now, and did not before the changes.
func (w *wayIn) worseThan(before *wayIn, made changes) error {
	if !w.known || !before.known {
		return nil
	}
	for _, check := range []struct{ word, command string }{{"sshd", "sshd -t"}, {"visudo", "visudo -c"}} {
		now := w.text(check.word)
		switch caused := complaint.Caused(renumber(before.text(check.word), now), now, made.paths()); {
		case caused == "":
		case slices.ContainsFunc(made.members(), func(res *resource) bool { return res.holdsSecret }):
			return fmt.Errorf("%s fails, and its message may quote a secret", check.command)
		default:
			return fmt.Errorf("%s fails: %s", check.command, strings.Join(strings.Fields(caused), " "))
		}
	}
	for _, fault := range w.facts["fault"] {
		if !slices.Contains(before.facts["fault"], fault) {
			return errors.New(fault)
		}
	}
	return nil
}

// reconfigured reports whether the next sshd would start, and differ from that of before.
func (w *wayIn) reconfigured(before *wayIn) bool {
	return before.known && w.text("settings") != "" && w.text("settings") != before.text("settings")
}

// confined reports whether the next sshd would start, and in another sandbox than that of before.
func (w *wayIn) confined(before *wayIn) bool {
	return before.known && w.text("settings") != "" && w.text("sandbox") != "" && w.text("sandbox") != before.text("sandbox")
}

// untried returns a warning for each check that could not be made.
func (w *wayIn) untried(before *wayIn) (warnings []string) {
	if w.text("sshd") != "" {
		warnings = append(warnings, "sshd -t already failed, so sshd's configuration was not tried with a login: mend it before sshd restarts")
	}
	if w.text("rules") != before.text("rules") {
		warnings = append(warnings, w.facts["untried"]...)
	}
	return warnings
}

func (w *wayIn) text(word string) string {
	var text strings.Builder
	for _, line := range w.facts[word] {
		text.WriteString(line + "\n")
	}
	return text.String()
}

// revival returns the command that starts whatever runs now, if it has died.
func (w *wayIn) revival() *executorv1.Command {
	return script(reviveScript, w.facts["running"]...)
}

// files returns the patterns of the files that configure sshd and sudo, or hold the login's keys.
func (w *wayIn) files() []string {
	if !w.known {
		return nil
	}
	return append([]string{
		"/etc/ssh/*", "/etc/ssh/*/*", "/etc/default/ssh", "/etc/sysconfig/sshd", "/etc/sudo.conf", "/etc/sudoers", "/etc/sudoers.d/*", "/etc/pam.d/*",
	}, w.facts["keys"]...)
}

// forgetNeighbour returns the command that makes the node look up its next hop again, or nil.
// A firewall that drops ARP or neighbour discovery then takes effect at once.
func (w *wayIn) forgetNeighbour() *executorv1.Command {
	if hop := strings.Fields(w.text("neighbour")); len(hop) == 2 {
		return &executorv1.Command{Argv: []string{"ip", "neighbour", "flush", "to", hop[0], "dev", hop[1]}}
	}
	return nil
}
