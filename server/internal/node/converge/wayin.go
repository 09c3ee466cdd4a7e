package converge

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/complaint"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/kind"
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
	// keys holds the authorized_keys in the home of each login, and running the units that run.
	keys, running []string
	// options are the next sshd's arguments, settings its settings for this login, and hostKeys
	// a checksum of each host key. It has no settings if it would not start.
	options, settings, hostKeys []string
	unit                        sshdUnit
	// sshd and visudo hold the complaints of those programs, and faults any other reason that a later login would fail.
	sshd, visudo string
	faults       []string
	// rulesWarnings say that the boot's firewall does not load or could not be tried, and rules is then its checksum.
	rulesWarnings []string
	rules         string
	// hop is the next hop to the server, if the node knows its link-layer address. device leads there.
	hop, device string
}

// inspect asks the node about the way in. It returns an error only if the connection broke.
func (g *guard) inspect(ctx context.Context) (*wayIn, error) {
	if !g.login.Client.IsValid() || !g.login.Server.IsValid() {
		return new(wayIn), nil
	}
	client, server := g.login.Client, g.login.Server
	args := []string{client.Addr().String(), fmt.Sprint(client.Port()), server.Addr().String(), fmt.Sprint(server.Port())}
	// If this is slow, it is shown as a look at the node's state. Any other command may be a site's validator.
	if onSlow := g.node.client.OnSlow; onSlow != nil {
		g.node.client.OnSlow = func(*executorv1.Probe) func(time.Duration) { return onSlow(new(executorv1.Probe)) }
		defer func() { g.node.client.OnSlow = onSlow }()
	}
	text, err := g.node.run(ctx, script(kind.SSHDPrelude()+transport.CopyNetwork()+bootScript+wayInScript, append(args, g.login.Users...)...))
	return parseWayIn(text, server), err
}

// worseThan returns what would block a later login now, and did not before the changes.
func (w *wayIn) worseThan(before *wayIn, made changes) error {
	if !w.known || !before.known {
		return nil
	}
	for _, check := range []struct{ command, before, now string }{{"sshd -t", before.sshd, w.sshd}, {"visudo -c", before.visudo, w.visudo}} {
		if caused := complaint.Caused(renumber(check.before, check.now), check.now, made.paths()); caused != "" {
			return made.quote(errors.New(check.command+" fails"), strings.Join(strings.Fields(caused), " "))
		}
	}
	for _, fault := range w.faults {
		if !slices.Contains(before.faults, fault) {
			return errors.New(fault)
		}
	}
	return nil
}

// starts reports whether the next sshd takes its configuration, and so can be tried and compared with that of before.
func (w *wayIn) starts(before *wayIn) bool { return before.known && len(w.settings) > 0 }

// reconfigured reports whether the next sshd would start, and differ from that of before.
func (w *wayIn) reconfigured(before *wayIn) bool {
	return w.starts(before) && (!slices.Equal(w.settings, before.settings) || !slices.Equal(w.hostKeys, before.hostKeys))
}

// untried returns a warning for each check that could not be made.
func (w *wayIn) untried(before *wayIn) (warnings []string) {
	if w.sshd != "" {
		warnings = append(warnings, "sshd -t already failed, so sshd's configuration was not tried with a login: mend it before sshd restarts")
	}
	if w.rules != before.rules {
		warnings = append(warnings, w.rulesWarnings...)
	}
	return warnings
}

// revival returns the command that starts whatever runs now, if it has died.
func (w *wayIn) revival() *executorv1.Command {
	return script(reviveScript, w.running...)
}

// files returns the patterns of the files that configure sshd and sudo, or hold the login's keys.
func (w *wayIn) files() []string {
	if !w.known {
		return nil
	}
	return append([]string{
		"/etc/ssh/*", "/etc/ssh/*/*", "/etc/default/ssh", "/etc/sysconfig/sshd", "/etc/sudo.conf", "/etc/sudoers", "/etc/sudoers.d/*", "/etc/pam.d/*",
	}, w.keys...)
}

// forgetNeighbour returns the command that makes the node look up its next hop again, or nil.
// A firewall that drops ARP or neighbour discovery then takes effect at once.
func (w *wayIn) forgetNeighbour() *executorv1.Command {
	if w.hop == "" {
		return nil
	}
	return &executorv1.Command{Argv: []string{"ip", "neighbour", "flush", "to", w.hop, "dev", w.device}}
}
