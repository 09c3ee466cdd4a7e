package converge

import (
	"context"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/catalog"
)

// relayedScript prints "relayed" if the executor's parent is a sudo that has put pipes of its
// own between the executor and SSH. Without a terminal, sudo does that only to log what passes.
const relayedScript = `
while read -r field value; do [ "$field" != PPid: ] || parent=/proc/$value; done </proc/$PPID/status
read -r name <"$parent/comm" && [ "$name" = sudo ] || exit 0
for fd in 0 1; do
	if [ -p /proc/$PPID/fd/$fd ] && [ -e "$parent/fd/$fd" ] && ! [ /proc/$PPID/fd/$fd -ef "$parent/fd/$fd" ]; then echo relayed; fi
done`

var errLogged = refused(fault.Errorf("sudo on the node logs all that Suil sends or reads there, so no secret was sent").
	Hint(`turn that off for Suil's login in sudoers, as with "Defaults:LOGIN !log_input, !log_output"`))

// refuseLogging returns an error if what passes to and from the executor ends up in sudo's I/O log.
func (o *observer) refuseLogging(ctx context.Context) error {
	command := &executorv1.Command{Argv: []string{"/bin/sh", "-c", relayedScript}}
	question := keyed([]*executorv1.Probe{{Kind: &executorv1.Probe_Command{Command: command}}})
	if err := o.observe(ctx, question); err != nil {
		return err
	}
	if len(o.seen.of(question)[0].GetCommand().GetStdout()) > 0 {
		return errLogged
	}
	return nil
}

// clearFor returns why the node may not be asked about a catalogue, which may be nil.
func (o *observer) clearFor(ctx context.Context, c *catalog.Catalog) error {
	if c == nil || !slices.ContainsFunc(c.Resources, func(res *catalog.Resource) bool { return len(res.Secret) > 0 }) {
		return nil
	}
	return o.refuseLogging(ctx)
}
