package kind

import (
	"cmp"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const defaultRebootTimeout = 10 * time.Minute

// rebootCommand fails only if the node is seen to stay up, since the shutdown often cuts systemctl off.
const rebootCommand = `
[ -d /run/systemd/system ] || exec reboot
said=$(systemctl reboot 2>&1) || case $(systemctl is-system-running) in
initializing | starting | running | degraded | maintenance) echo "$said"; exit 1 ;;
esac`

// Reboot is a reboot of the node, when all of its conditions allow it.
type Reboot struct {
	Name      string        `attr:"name,key" doc:"Any name."`
	OnRefresh bool          `attr:"on_refresh" doc:"Reboot only when another resource's change refreshes it."`
	IfNeeded  bool          `attr:"if_needed" doc:"Reboot only if the node asks for it, or has a newer kernel than the one that runs."`
	Timeout   time.Duration `attr:"timeout" doc:"How long the node has to go down, come back and finish booting. The default is 10m."`
}

// Rebooting is what a run must know of operations that reboot the node.
type Rebooting struct {
	// Timeout is how long the node has to come back.
	Timeout time.Duration
	// Need is the answer of [RebootNeed], if that is the only reason for the reboot.
	Need string
	// Demanded says that the reboot has no condition, so it cannot be left to a later run.
	Demanded bool
}

// Validate implements Resource.
func (*Reboot) Validate() error { return nil }

func (r *Reboot) repeats() error {
	if !r.OnRefresh && !r.IfNeeded {
		return invalid("", "a reboot with no condition would happen every time").hint("add on_refresh or if_needed")
	}
	return nil
}

// Probes implements Resource.
func (r *Reboot) Probes() []*executorv1.Probe {
	if r.IfNeeded {
		return NeedProbes()
	}
	return nil
}

// Diff implements Resource.
func (r *Reboot) Diff(in Input) (Diff, error) {
	if in.Verifying || r.OnRefresh && in.Refresh == NoRefresh {
		return Diff{Certain: true}, nil
	}
	d := Diff{
		Effect: Unbounded, Certain: !r.IfNeeded,
		Reboot: &Rebooting{Timeout: cmp.Or(r.Timeout, defaultRebootTimeout), Demanded: !r.OnRefresh && !r.IfNeeded},
	}
	if r.IfNeeded {
		if d.Reboot.Need = RebootNeed(in.Observed); d.Reboot.Need == "" {
			return Diff{}, nil
		}
		d.note("%s", d.Reboot.Need)
	}
	d.change("boot", "current", "new")
	d.run(&executorv1.Run{Command: &executorv1.Command{Argv: []string{"/bin/sh", "-c", rebootCommand}}})
	return d, nil
}

func (*Reboot) refreshable() {}
func (*Reboot) action()      {}
func (*Reboot) reboots()     {}
