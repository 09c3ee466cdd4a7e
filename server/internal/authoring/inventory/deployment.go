package inventory

import (
	"cmp"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"suil.dev/suil/server/internal/site/sshaddr"
	"suil.dev/suil/server/internal/site/yamltree"
)

const (
	keySudoPassword = "sudo_password"
	keyProxyJump    = "ssh_proxy_jump"
)

// connection is a variable that becomes a key of deployment.
type connection struct {
	name, key string
	// read returns the key's value, or "" if it needs none. If something is lost, it also says what.
	read func(text string) (value, loss string)
}

// connections is in Ansible's order: of two names for one thing, the later wins.
var connections = []connection{
	{"ansible_connection", "transport", readTransport},
	{"ansible_host", "ssh_host", readHost}, {"ansible_ssh_host", "ssh_host", readHost},
	{"ansible_port", "ssh_port", readPort}, {"ansible_ssh_port", "ssh_port", readPort},
	{"ansible_user", "ssh_user", readUser}, {"ansible_ssh_user", "ssh_user", readUser},
	{"ansible_private_key_file", "ssh_key", readKeyFile}, {"ansible_ssh_private_key_file", "ssh_key", readKeyFile},
	{"ansible_timeout", "timeout", readSeconds}, {"ansible_ssh_timeout", "timeout", readSeconds},
	{"ansible_ssh_extra_args", keyProxyJump, readJump}, {"ansible_ssh_common_args", keyProxyJump, readJump}, {"ansible_ssh_args", keyProxyJump, readJump},
	{"ansible_become", "sudo", readBool},
	{"ansible_become_method", "", only("sudo", "Suil becomes root only with sudo")},
	{"ansible_become_user", "", only("root", "Suil always becomes root")},
	{"ansible_become_password", keySudoPassword, nil}, {"ansible_become_pass", keySudoPassword, nil}, {"ansible_sudo_pass", keySudoPassword, nil},
}

func connectionIndex(name string) int {
	return slices.IndexFunc(connections, func(c connection) bool { return c.name == name })
}

func byPrecedence(a, b string) int {
	return cmp.Or(cmp.Compare(connectionIndex(a), connectionIndex(b)), cmp.Compare(a, b))
}

var (
	// otherConnection matches the rest of the variables that say how Ansible reaches a host and runs there.
	otherConnection = regexp.MustCompile(`^ansible_((ssh|scp|sftp|paramiko|winrm|psrp|httpapi|become|sudo|su|shell)_\w+|\w+_interpreter|password|pipelining|host_key_checking|remote_tmp|network_os)$`)
	loginPassword   = regexp.MustCompile(`^ansible_(ssh_pass|ssh_password|password)$`)
)

func isConnection(name string) bool {
	return connectionIndex(name) >= 0 || otherConnection.MatchString(name)
}

// overriding returns the name of the variable that Ansible uses instead of this one, or "".
func (c connection) overriding(vars variables) string {
	for _, later := range slices.Backward(connections[connectionIndex(c.name)+1:]) {
		if c.key == "" || later.key != c.key || vars[later.name] == nil {
			continue
		}
		// The arguments of ssh add up, so only a jump overrides a jump.
		if c.key != keyProxyJump || jumpOption.MatchString(textOf(vars[c.name])) && jumpOption.MatchString(textOf(vars[later.name])) {
			return later.name
		}
	}
	return ""
}

// textOf returns a value if it is a string, and otherwise "".
func textOf(decoded any) string {
	if marked, isMarked := decoded.(vaulted); isMarked {
		decoded = marked.value
	}
	text, _ := decoded.(string)
	return text
}

// addToDeployment sets the key that a connection variable stands for, or notes why it cannot.
func (v variable) addToDeployment(all values, vars variables) error {
	i, decoded := connectionIndex(v.name), vars[v.name]
	switch {
	case decoded == nil:
		return nil
	case loginPassword.MatchString(v.name):
		v.note("it is left out: Suil logs in with keys, and with a password only for --bootstrap-user")
		return nil
	case i < 0:
		v.note("it is left out: Suil has no such setting")
		return nil
	}
	c := connections[i]
	own := slot{sectionDeployment, c.key}
	if winner := c.overriding(vars); winner != "" {
		if !reflect.DeepEqual(decoded, vars[winner]) {
			v.note("it is left out: " + winner + " overrides it")
		}
		return nil
	}
	if template.MatchString(textOf(decoded)) {
		v.note("it is left out: it has a template, {{ }} or {% %}")
		return nil
	}
	value, err := v.value(decoded)
	switch {
	case value == nil:
		return err
	case value.Kind != yamltree.Scalar && value.Kind != yamltree.Secret:
		v.note("it is left out: it is " + value.Kind.String())
	case c.key == keySudoPassword:
		all[own] = newSecret(value.Text)
	case value.Kind == yamltree.Secret:
		v.note("it is left out: it was in a vault, and the only secret in deployment is sudo_password")
	default:
		text, loss := c.read(value.Text)
		if loss != "" {
			v.note(loss)
		}
		if text != "" {
			all[own] = &yamltree.Value{Kind: yamltree.Scalar, Text: text}
		}
	}
	return nil
}

func only(want, why string) func(string) (string, string) {
	return func(text string) (string, string) {
		if text == want {
			return "", ""
		}
		return "", "it is left out: " + why
	}
}

// checked returns text if it is valid, and otherwise says what it should have been.
func checked(text string, valid bool, what string) (value, loss string) {
	if valid && text != "" && !strings.ContainsFunc(text, unicode.IsControl) {
		return text, ""
	}
	return "", "it is left out: it is not " + what
}

func readTransport(text string) (value, loss string) {
	switch strings.TrimPrefix(text, "ansible.builtin.") {
	case "local":
		return "local", ""
	case "ssh", "smart", "paramiko", "paramiko_ssh":
		return "", ""
	}
	return "", "it is left out: Suil reaches a node only over SSH, or locally"
}

func readHost(text string) (value, loss string) {
	_, err := sshaddr.Host(text)
	return checked(text, err == nil, "a host's name or address")
}

func readUser(text string) (value, loss string) {
	return checked(text, sshaddr.CheckUser(text) == nil, "a user's name")
}

func readPort(text string) (value, loss string) {
	port, err := strconv.ParseUint(text, 10, 16)
	return checked(text, err == nil && port > 0, "a port")
}

func readSeconds(text string) (value, loss string) {
	seconds, err := strconv.ParseUint(text, 10, 31)
	return checked(text, err == nil && seconds > 0, "a number of seconds")
}

func readBool(text string) (value, loss string) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "y", "t", "1":
		return "true", ""
	case "false", "no", "off", "n", "f", "0":
		return "false", ""
	}
	return checked(text, false, "true or false")
}

func readKeyFile(text string) (value, loss string) {
	if value, loss = checked(text, true, "a file's name"); value != "" && !path.IsAbs(text) && text[0] != '~' {
		loss = "it is a relative path, which now starts from the site's folder"
	}
	return value, loss
}

var jumpOption = regexp.MustCompile(`(?:^|\s)(?:-J\s*|-o\s*["']?(?i:ProxyJump)[= ]+)["']?([^\s"']+)["']?`)

// readJump takes the jump hosts from the arguments of ssh.
func readJump(text string) (value, loss string) {
	if option := jumpOption.FindStringSubmatch(text); option != nil {
		if _, err := sshaddr.ParseJumps(option[1]); err == nil {
			value, text = option[1], strings.Replace(text, option[0], "", 1)
		}
	}
	if strings.TrimSpace(text) != "" {
		loss = "options other than ProxyJump are left out: put them in ssh_config"
	}
	return value, loss
}
