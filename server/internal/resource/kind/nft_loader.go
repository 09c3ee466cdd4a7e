package kind

import (
	"fmt"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// nftUnit loads a table before the network is up. It tries again if it fails,
// since the table may name an interface that appears later in the boot.
const nftUnit = `# Managed by Suil. Changes made here are undone.
[Unit]
Description=Load the nftables %[1]s
DefaultDependencies=no
After=nftables.service
Wants=network-pre.target
Before=network-pre.target shutdown.target
Conflicts=shutdown.target
RequiresMountsFor=/etc/nftables.d
ConditionPathExists=%[2]s
StartLimitIntervalSec=0

[Service]
Type=oneshot
ExecStart=/usr/sbin/nft -f %[2]s
Restart=on-failure
RestartSec=2

[Install]
WantedBy=sysinit.target
`

// nftDropIn extends the distribution's nftables.service, each of whose actions flushes every table.
const nftDropIn = `# Managed by Suil. Changes made here are undone.
[Service]
ExecStartPost=-/usr/sbin/nft -f %[1]s
ExecReload=-/usr/sbin/nft -f %[1]s
ExecStopPost=-/usr/sbin/nft -f %[1]s
`

// nftLoader is the paths that have systemd load a table's file, in the order to make them.
type nftLoader []nftLoaderPath

// nftLoaderPath is a file with text, or a link with a target.
type nftLoaderPath struct{ path, text, target string }

func (t *NftTable) loader() nftLoader {
	name := "suil-nft-" + t.family() + "-" + t.Name
	unit := unitFolder + name + ".service"
	return nftLoader{
		{path: unit, text: fmt.Sprintf(nftUnit, t.header(), t.file())},
		{path: unitFolder + "sysinit.target.wants/" + name + ".service", target: unit},
		// It sorts last, so that no other drop-in resets its commands.
		{path: unitFolder + "nftables.service.d/zz-" + name + ".conf", text: fmt.Sprintf(nftDropIn, t.file())},
	}
}

func (l nftLoader) paths() (paths []string) {
	for _, p := range l {
		paths = append(paths, p.path)
	}
	return paths
}

func (l nftLoader) probes() (probes []*executorv1.Probe) {
	for _, p := range l {
		probes = append(probes, textProbe(p.path, false))
	}
	return probes
}

// ensure makes the paths, given the answers to probes. A plan shows them as one change.
func (l nftLoader) ensure(d *Diff, observed []*executorv1.Observation) error {
	var own Diff
	for i, p := range l {
		var err error
		if found := observed[i].GetPath(); p.target != "" {
			err = own.ensureSymlink(found, p.target)
		} else if _, err = textOf(found); err == nil {
			own.writeText(found, p.text, false)
		}
		if err != nil {
			return err
		}
	}
	if own.Changed() {
		d.change("persistent", "false", "true")
		d.Operations = append(d.Operations, own.Operations...)
	}
	return nil
}

// remove is the opposite of ensure.
func (l nftLoader) remove(d *Diff, observed []*executorv1.Observation) {
	before := len(d.Operations)
	for _, observation := range slices.Backward(observed[:len(l)]) {
		if found := observation.GetPath(); found.GetType() != typeAbsent {
			d.unlink(found)
		}
	}
	if len(d.Operations) > before {
		d.change("persistent", "true", "false")
	}
}
