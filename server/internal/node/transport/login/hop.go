package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/site/sshaddr"
)

// A hop is one sshd, a node's or a jump host's, and all that is needed to log in to it.
type hop struct {
	// alias is the name that was asked for, and host what ssh_config made of it.
	alias, host string
	port        int
	user        string
	timeout     time.Duration

	// siteKey is the file that the site names. Unlike identityFiles, it must be usable.
	siteKey          string
	identityFiles    []string
	certificateFiles []string
	identitiesOnly   bool
	agentSocket      string
	password         *Password

	pinnedKey       string
	hostKeyAlias    string
	knownHostsFiles []string
	revokedKeysFile string
	acceptUnknown   bool

	via          *hop
	proxyCommand string
}

func (h *hop) address() string { return net.JoinHostPort(h.host, strconv.Itoa(h.port)) }

// endpoint tells sshds apart: one address can mean different machines behind different jump hosts.
func (h *hop) endpoint() string {
	if h.via == nil {
		return h.address()
	}
	return h.via.endpoint() + "," + h.address()
}

// identity is equal for hops that may share a connection.
func (h *hop) identity() string {
	own := *h
	own.via, own.timeout = nil, 0
	if h.via == nil {
		return fmt.Sprintf("%#v", own)
	}
	return fmt.Sprintf("%s,%#v", h.via.identity(), own)
}

// A destination is [user@]host[:port].
type destination struct {
	user, host string
	port       int
}

// destination returns the node that a request names, if its names are safe to pass to ssh -G.
func (r Request) destination() (to destination, err error) {
	to = destination{user: r.User, port: r.Port}
	if to.host, err = sshaddr.Host(r.Host); err != nil {
		return to, err
	}
	if to.port < 0 || to.port > 65535 {
		return to, fmt.Errorf("%d is not a port", to.port)
	}
	if to.user == "" {
		return to, nil
	}
	return to, sshaddr.CheckUser(to.user)
}

// resolve combines a request with ssh_config, for the node and each jump host before it. The request
// wins.
func (d *Dialer) resolve(ctx context.Context, r Request) (*hop, error) {
	var err error
	if r.Key, err = d.siteFile("ssh_key", r.Key); err != nil {
		return nil, err
	}
	if r.KnownHostsFile, err = d.siteFile("ssh_known_hosts_file", r.KnownHostsFile); err != nil {
		return nil, err
	}
	to, err := r.destination()
	if err != nil {
		return nil, err
	}
	h, err := d.resolveHop(ctx, r, to, r.ProxyJump, nil)
	if err != nil {
		return nil, err
	}
	h.pinnedKey, h.password = r.HostKey, r.Password
	if r.Key != "" {
		h.identityFiles, h.identitiesOnly = nil, true
	}
	if r.KnownHostsFile != "" {
		h.knownHostsFiles = []string{r.KnownHostsFile}
	}
	return h, nil
}

// resolveHop resolves one destination. jumps overrides its own ProxyJump, and beyond
// lists the hosts that are to be reached through it.
func (d *Dialer) resolveHop(ctx context.Context, r Request, to destination, jumps string, beyond []destination) (*hop, error) {
	if slices.Contains(beyond, to) {
		return nil, fault.Errorf("ProxyJump leads from %s back to itself", to.host).
			Hint("give the jump host `ProxyJump none` in ssh_config")
	}
	config, err := readConfig(ctx, d.options.SSHConfig, to, r.Timeout)
	if err != nil {
		return nil, err
	}
	h := config.hop(to.host)
	h.timeout, h.siteKey, h.acceptUnknown = r.Timeout, r.Key, r.AcceptUnknown
	if r.KnownHostsFile != "" {
		h.knownHostsFiles = append(h.knownHostsFiles, r.KnownHostsFile)
	}
	if jumps != "" {
		h.proxyCommand = ""
	}
	if jumps = cmp.Or(jumps, config.get("proxyjump"), "none"); jumps == "none" {
		return h, nil
	}

	// As with ssh, the last jump host is reached through those listed before it.
	list, err := sshaddr.ParseJumps(jumps)
	if err != nil {
		return nil, fmt.Errorf("ProxyJump %q: %w", jumps, err)
	}
	last, before := list[len(list)-1], jumps[:max(strings.LastIndex(jumps, ","), 0)]
	h.via, err = d.resolveHop(ctx, r, destination{user: last.User, host: last.Host, port: last.Port}, before, append(beyond, to))
	return h, err
}

// siteFile returns the path of a file that a site names, if the site may name it.
func (d *Dialer) siteFile(setting, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	if strings.Contains(name, "\n") { // Do not quote what is probably the key itself.
		return "", fmt.Errorf("%s must be the name of a file", setting)
	}
	path := expandHome(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.options.Dir, path)
	}
	if d.options.Confined && !within(d.options.Dir, path) {
		return "", fault.Errorf("%s: %q is not a file in the server's credentials folder", setting, name).
			Hint("put it in the folder given to suild as --credentials, and name it relative to that")
	}
	return path, nil
}

// within reports whether path exists inside dir, once every link is followed.
func within(dir, path string) bool {
	follow := func(path string) (string, error) {
		path, err := filepath.EvalSymlinks(path)
		if err != nil {
			return "", err
		}
		return filepath.Abs(path)
	}
	realDir, dirErr := follow(dir)
	realPath, pathErr := follow(path)
	relative, err := filepath.Rel(realDir, realPath)
	return dir != "" && errors.Join(dirErr, pathErr, err) == nil && filepath.IsLocal(relative)
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	return path
}
