package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"suil.dev/suil/test/internal/lab"
)

// A setting is how a scenario's lab differs from a fast network of ordinary hosts.
type setting struct {
	name  string
	enter func(context.Context, *fleet, []*lab.Host) (leave func() error, err error)
}

var (
	farAway = &setting{"50 ms away", func(ctx context.Context, _ *fleet, hosts []*lab.Host) (func() error, error) {
		return hosts[0].Delay(ctx, 50*time.Millisecond)
	}}
	thinUplink = &setting{"behind one 20 Mbit/s uplink", func(ctx context.Context, f *fleet, _ []*lab.Host) (func() error, error) {
		return f.Throttle(ctx, 20_000)
	}}
	serverBeside = &setting{"with `suild` beside them", startServer}
	withoutZstd  = scripted("without zstd", "mv /usr/bin/zstd /root", "mv /root/zstd /usr/bin")
	underEtc     = scripted("under /etc", "mv /srv/bench /etc; ln -s /etc/bench /srv", "rm /srv/bench; mv /etc/bench /srv")
)

// scripted returns a setting that a script makes on each host, and another undoes.
func scripted(name, enter, leave string) *setting {
	return &setting{name, func(_ context.Context, _ *fleet, hosts []*lab.Host) (func() error, error) {
		run := func(script string) error {
			return onEach(hosts, func(h *lab.Host) error {
				_, err := h.Try(script)
				return err
			})
		}
		return func() error { return run(leave) }, run(enter)
	}}
}

// startServer runs the suild that lies beside suilctl on the controller, and has suilctl use it.
func startServer(_ context.Context, f *fleet, _ []*lab.Host) (leave func() error, err error) {
	program, err := os.Open(filepath.Join(filepath.Dir(f.suilctl), "suild"))
	if err != nil {
		return nil, err
	}
	defer program.Close()
	address := f.controller.Address + ":7845"
	start := f.controller.Command(`install /dev/stdin /usr/local/bin/suild
		systemd-run --quiet --unit suild --uid root suild --state /var/lib/suil --listen "$1"
		timeout 30 sh -c 'until ss -Hltn | grep -q :7845 && [ -s /var/lib/suil/admin.token ]; do sleep 0.1; done'`, address)
	start.Stdin = program
	if out, err := start.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("starting suild: %w\n%s", err, out)
	}

	token, tokenErr := f.controller.Try("cat /var/lib/suil/admin.token")
	ca, caErr := f.controller.Try("cat /var/lib/suil/ca.pem")
	caFile := filepath.Join(f.dir, "ca.pem")
	f.server = []string{"SUIL_SERVER=" + address, "SUIL_CA=" + caFile, "SUIL_TOKEN=" + token}
	leave = func() error {
		f.server = nil
		_, err := f.controller.Try("systemctl stop suild")
		return err
	}
	return leave, errors.Join(tokenErr, caErr, os.WriteFile(caFile, []byte(ca), 0o644), runAll([]*exec.Cmd{f.suilctlCommand("push")}))
}
