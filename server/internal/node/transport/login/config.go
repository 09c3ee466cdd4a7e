package login

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"time"

	"suil.dev/suil/internal/fault"
)

// A config is what ssh_config says of one destination: lower-case keywords and their values.
type config map[string][]string

func (c config) get(keyword string) string {
	if values := c[keyword]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// readConfig runs `ssh -G` to resolve a destination, since only OpenSSH gets Match, Include and their
// order right. If there is no ssh_config, it returns defaults and needs no ssh.
func readConfig(ctx context.Context, file string, to destination, timeout time.Duration) (config, error) {
	if file == "none" || file == "" && !hasOwnConfig() {
		return defaultConfig(to), nil
	}
	args := []string{"-G", "-T"}
	if file != "" {
		args = append(args, "-F", file)
	}
	if to.user != "" {
		args = append(args, "-l", to.user)
	}
	if to.port != 0 {
		args = append(args, "-p", strconv.Itoa(to.port))
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "ssh", append(args, "--", to.host)...)
	// On a busy machine, reading what ssh has printed can lag seconds behind its exit.
	cmd.Stderr, cmd.WaitDelay = &stderr, timeout/3
	out, err := cmd.Output()
	if err != nil {
		cause := cmp.Or(strings.Join(strings.Fields(stderr.String()), " "), cmp.Or(ctx.Err(), err).Error())
		return nil, fault.Errorf("reading ssh_config with `ssh -G %s`: %s", to.host, cause).
			Hint("set SUIL_SSH_CONFIG=none to use no ssh_config")
	}
	c := config{}
	for line := range strings.Lines(string(out)) {
		keyword, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		c[keyword] = append(c[keyword], value)
	}
	return c, nil
}

// hasOwnConfig reports whether OpenSSH has a configuration of its own. The system's does
// not count where ssh is not installed.
func hasOwnConfig() bool {
	if exists(expandHome("~/.ssh/config")) {
		return true
	}
	_, err := exec.LookPath("ssh")
	return err == nil && exists("/etc/ssh/ssh_config")
}

func defaultConfig(to destination) config {
	return config{
		"hostname":             {strings.ToLower(to.host)},
		"port":                 {strconv.Itoa(cmp.Or(to.port, 22))},
		"user":                 {cmp.Or(to.user, localUser())},
		"identityfile":         {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"},
		"userknownhostsfile":   {"~/.ssh/known_hosts"},
		"globalknownhostsfile": {"/etc/ssh/ssh_known_hosts"},
	}
}

func (c config) hop(alias string) *hop {
	h := &hop{
		alias:          alias,
		host:           c.get("hostname"),
		user:           c.get("user"),
		identitiesOnly: c.get("identitiesonly") == "yes",
		hostKeyAlias:   c.get("hostkeyalias"),
	}
	h.port, _ = strconv.Atoi(c.get("port")) // ssh has checked it.

	// ssh -G leaves the tokens of these keywords for its reader to expand.
	home, _ := os.UserHomeDir()
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	tokens := strings.NewReplacer("%%", "%", "%d", home, "%h", h.host, "%i", strconv.Itoa(os.Getuid()),
		"%k", cmp.Or(h.hostKeyAlias, alias), "%L", short, "%l", local, "%n", alias, "%p", c.get("port"),
		"%r", h.user, "%u", localUser())
	paths := func(names []string) (paths []string) {
		for _, name := range names {
			paths = append(paths, tokens.Replace(expandHome(os.ExpandEnv(name))))
		}
		return paths
	}
	h.identityFiles = paths(c["identityfile"])
	h.certificateFiles = paths(c["certificatefile"])
	if file := c.get("revokedhostkeys"); file != "" && file != "none" {
		h.revokedKeysFile = paths([]string{file})[0]
	}
	if command := c.get("proxycommand"); command != "none" {
		h.proxyCommand = tokens.Replace(command)
	}

	h.knownHostsFiles = append(splitPaths(c.get("userknownhostsfile")), splitPaths(c.get("globalknownhostsfile"))...)
	switch socket := c.get("identityagent"); socket {
	case "none":
	case "", "SSH_AUTH_SOCK":
		h.agentSocket = os.Getenv("SSH_AUTH_SOCK")
	default:
		h.agentSocket = expandHome(os.ExpandEnv(socket))
	}
	return h
}

// splitPaths splits a list that ssh -G prints without quotes: a word that starts no
// path belongs to the one before it.
func splitPaths(list string) []string {
	var paths []string
	for word := range strings.FieldsSeq(list) {
		if len(paths) == 0 || strings.HasPrefix(word, "/") || strings.HasPrefix(word, "~/") || exists(word) {
			paths = append(paths, expandHome(word))
		} else {
			paths[len(paths)-1] += " " + word
		}
	}
	return paths
}

func localUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
