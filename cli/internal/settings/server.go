package settings

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"suil.dev/suil/internal/fault"
)

const defaultPort = "7845"

// Remote returns the server to call, or nil for the embedded one.
//
// A saved token is only ever used with the address and the CA that it was saved with. Settings can
// select a saved login, but cannot send its token elsewhere.
func (s *Settings) Remote() (*Login, error) {
	server, context := s.Server, s.Context
	switch {
	case s.sources["context"] > s.sources["server"] && context != "":
		server = ""
	case s.sources["server"] > s.sources["context"] && server != "":
		context = ""
	}
	if server != "" && context == "" && s.Token != "" {
		login, err := s.NewLogin(server)
		if err == nil {
			login.Token = s.Token
		}
		return login, err
	}
	if server == "" && context == Local {
		return nil, nil
	}

	logins, err := ReadLogins()
	if err != nil {
		return nil, err
	}
	if server != "" {
		return s.savedFor(logins, server, context)
	}
	if context = cmp.Or(context, logins.Current); context == "" {
		return nil, nil
	}
	login, err := logins.Find(context)
	if err != nil {
		return nil, err
	}
	// A token in .env was meant for the server that .env names.
	if s.Token != "" && (s.sources["token"] > fromDotEnv || s.Server == "") {
		login.Token = s.Token
	}
	return &login, nil
}

// NewLogin returns a login to server that lacks only its name and token. It
// trusts the CA of the settings or, with none, the one saved for that server.
func (s *Settings) NewLogin(server string) (*Login, error) {
	address, err := hostPort(server)
	if err != nil {
		return nil, err
	}
	// Any other token is the user's own, perhaps one that is about to be typed.
	if s.Token == "" || s.sources["token"] != fromDotEnv {
		if err := cmp.Or(s.requireTrust("server", server == s.Server), s.requireTrust("ca", s.CA != "")); err != nil {
			return nil, err
		}
	}
	if s.CA != "" {
		pem, err := os.ReadFile(s.CA)
		if err != nil {
			return nil, fmt.Errorf("read the CA: %w", err)
		}
		return &Login{Server: address, CA: string(pem)}, nil
	}
	logins, err := ReadLogins()
	if err != nil {
		return nil, err
	}
	saved, _ := logins.forServer(address, logins.Current)
	return &Login{Server: address, CA: saved.CA}, nil
}

// savedFor returns the saved login to server: the one named context, if that is set.
func (s *Settings) savedFor(logins *Logins, server, context string) (*Login, error) {
	address, err := hostPort(server)
	if err != nil {
		return nil, err
	}
	login, found := logins.forServer(address, cmp.Or(context, logins.Current))
	if context != "" && login.Name != context {
		return nil, fault.Invalid.Errorf("context %q is not a login to %s", context, address).Hint("name either a context or a server")
	}
	if !found {
		return nil, fault.Unauthenticated.Errorf("no token for %s", address).Hint("run \"suilctl login %s\", or set SUIL_TOKEN", address)
	}
	login.Token = cmp.Or(s.Token, login.Token)
	return &login, nil
}

// forServer returns a login to address, by preference the one of that name.
func (l *Logins) forServer(address, name string) (match Login, found bool) {
	for _, login := range l.Saved {
		if login.Server == address && (!found || login.Name == name) {
			match, found = login, true
		}
	}
	return match, found
}

// hostPort returns a server's address in its canonical form, host:port.
func hostPort(server string) (string, error) {
	bare := strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(server, "https://"), "/"))
	host, port, err := net.SplitHostPort(bare)
	if err != nil {
		host, port = strings.Trim(bare, "[]"), defaultPort
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.ContainsAny(host, "/@?# ") {
		return "", fault.Invalid.Errorf("%q is not a server's address", server).Hint("write it as host or host:port")
	}
	return net.JoinHostPort(host, port), nil
}
