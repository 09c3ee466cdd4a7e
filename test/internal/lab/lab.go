// Package lab boots disposable Debian hosts, with real systemd, sshd, sudo, apt and
// nftables, for tests to converge.
//
// A host is a systemd-nspawn container on an overlay of a cached image. Each lab
// has a network namespace of its own, the only place its hosts can be reached from,
// so labs run side by side and no packet leaves them. Hosts end with the process
// that booted them, however it ends.
package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

// maxHosts is how many addresses the lab's subnet has for hosts.
const maxHosts = 240

// Lab is a set of hosts on one private network.
type Lab struct {
	// Hosts are h1, h2 and so on, at 10.213.0.11 and up.
	Hosts []*Host
	// Key is the file of the private key that logs in as root, or as admin, who has sudo.
	Key string
	// KnownHosts is a known_hosts file that lists every host by name and by address.
	KnownHosts string
	// SSHConfig is an ssh_config that gives each host's address, Key and KnownHosts.
	SSHConfig string

	image   image
	durable bool
	scratch *scratch
	network *network
	// running ends when the lab is closed.
	running context.Context
	stop    context.CancelFunc
}

// Options say what kind of hosts to boot.
type Options struct {
	// Packages are installed besides those that every host has.
	Packages []string
	// Durable makes fsync on a host reach the disk. Only a benchmark needs it to.
	Durable bool
}

// Start boots n hosts that last as long as the test, with any further Debian packages
// installed. Where hosts cannot boot it skips the test or, if CI is set, fails it.
func Start(tb testing.TB, n int, packages ...string) *Lab {
	tb.Helper()
	if testing.Short() {
		tb.Skip("host tests do not run with -short")
	}
	if err := Check(); err != nil {
		if os.Getenv("CI") != "" {
			tb.Fatalf("host tests may not be skipped in CI: %v", err)
		}
		tb.Skipf("skipped a host test: %v", err)
	}
	l, err := Boot(tb.Context(), n, Options{Packages: packages})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := l.Close(); err != nil {
			tb.Errorf("removing the lab: %v", err)
		}
	})
	return l
}

// Boot boots n hosts and waits until all their services have started. The first
// call for a set of packages builds an image, which takes a minute or two.
func Boot(ctx context.Context, n int, o Options) (_ *Lab, err error) {
	if err := checkRoom(n); err != nil {
		return nil, err
	}
	img, err := cachedImage(ctx, o.Packages)
	if err != nil {
		return nil, err
	}
	l := &Lab{image: img, durable: o.Durable, Key: img.key()}
	if l.scratch, err = newScratch(); err != nil {
		return nil, err
	}
	l.running, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			err = errors.Join(err, l.Close())
		}
	}()
	if l.network, err = newNetwork(ctx); err != nil {
		return nil, err
	}
	for i := range n {
		h, err := l.newHost(i + 1)
		if err != nil {
			return nil, err
		}
		l.Hosts = append(l.Hosts, h)
	}
	if err := l.writeSSHFiles(); err != nil {
		return nil, err
	}

	booting, ctx := errgroup.WithContext(ctx)
	booting.SetLimit(8)
	for _, h := range l.Hosts {
		booting.Go(func() error {
			h.switching.Lock()
			defer h.switching.Unlock()
			return h.boot(ctx)
		})
	}
	return l, booting.Wait()
}

// Close ends every host and every command of the lab, and removes all they wrote.
func (l *Lab) Close() error {
	l.stop()
	for _, h := range l.Hosts {
		h.switching.Lock()
		h.powerOff()
		h.switching.Unlock()
	}
	if l.network != nil {
		l.network.close()
	}
	return l.scratch.remove()
}

func (l *Lab) writeSSHFiles() error {
	l.KnownHosts = filepath.Join(l.scratch.dir, "known_hosts")
	l.SSHConfig = filepath.Join(l.scratch.dir, "ssh_config")

	var known, config strings.Builder
	for _, h := range l.Hosts {
		fmt.Fprintf(&known, "%s,%s %s\n", h.Name, h.Address, h.HostKey)
		fmt.Fprintf(&config, "Host %s\n\tHostName %s\n", h.Name, h.Address)
	}
	fmt.Fprintf(&config, "Host *\n\tUser root\n\tIdentityFile %q\n\tUserKnownHostsFile %q\n", l.Key, l.KnownHosts)
	return errors.Join(
		os.WriteFile(l.KnownHosts, []byte(known.String()), 0o600),
		os.WriteFile(l.SSHConfig, []byte(config.String()), 0o600),
	)
}
