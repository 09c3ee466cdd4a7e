package transport

import (
	"context"
	"fmt"
	"strconv"

	"suil.dev/suil/internal/stdio"
)

// sandboxScript greets the server and becomes an sshd for one connection. Its arguments are the token, a count,
// that many settings of a service, and sshd's options. It does not greet if systemd-run rejects the settings:
// statuses from 200 up say that systemd took them, and then could not start a program.
const sandboxScript = `#!/bin/sh
rm -f "$0"
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
token=${1#-token=} count=$2 run=
shift 2
sshd=$(command -v sshd) || exit
for n in $(seq "$count"); do
	eval "setting$n=\$1"
	run="${run:-systemd-run --quiet --collect --pipe} --property \"\$setting$n\""
	shift
done
eval "$run true" </dev/null >&2 || [ $? -ge 200 ] || exit
printf '\n%s ` + stdio.Hello + `\n' "$token"
eval "exec $run" '"$sshd" -i "$@"'
`

// ConfirmSandboxedLogin is ConfirmLogin with an sshd that systemd confines by settings such as ProtectHome=yes.
// That sshd sees no addresses, so a failure counts only if the same login works without the settings.
func (c *Connector) ConfirmSandboxedLogin(ctx context.Context, t Target, settings, options []string) error {
	try := func(settings []string) error {
		args := append(append([]string{strconv.Itoa(len(settings))}, settings...), options...)
		return c.confirmThrough(ctx, t, shellProgram(sandboxScript, args...))
	}
	err := try(settings)
	if err != nil && try(nil) != nil {
		return fmt.Errorf("%w: its unit's sandbox cannot be tried on this node", ErrUntried)
	}
	return err
}
