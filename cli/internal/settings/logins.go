package settings

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/siteenv"
)

// Local is the name of the context that stands for the embedded server.
const Local = "local"

const (
	loginsFile   = "contexts.json"
	loginsFormat = 1
)

// Login is a server's address, with the token and the CA to call it with.
type Login struct {
	Name   string `json:"name"`
	Server string `json:"server"`
	Token  string `json:"token"`
	CA     string `json:"ca"` // PEM; empty means the system's authorities
}

// Logins is the user's file of saved logins.
type Logins struct {
	Format  int     `json:"format"`
	Current string  `json:"current"` // empty means Local
	Saved   []Login `json:"contexts"`
}

// ReadLogins reads the saved logins, of which there may be none.
func ReadLogins() (*Logins, error) {
	path := siteenv.UserFile(loginsFile)
	logins := &Logins{Format: loginsFormat}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return logins, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, logins); err != nil {
		return nil, fault.Precondition.Errorf("%s: %w", path, err).Hint("fix the file, or remove it and log in again")
	}
	if logins.Format > loginsFormat {
		return nil, fault.Precondition.Errorf("%s has format %d, from a newer suilctl", path, logins.Format).Hint("upgrade suilctl")
	}
	return logins, nil
}

// Write replaces the file in one step, with one that only its owner can read.
func (l *Logins) Write() error {
	path := siteenv.UserFile(loginsFile)
	if path == "" {
		return fault.Precondition.Errorf("nowhere to save logins: neither XDG_CONFIG_HOME nor HOME is set")
	}
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Replace(path, append(data, '\n'), 0o600)
}

// Find returns the login of that name.
func (l *Logins) Find(name string) (Login, error) {
	for _, login := range l.Saved {
		if login.Name == name {
			return login, nil
		}
	}
	return Login{}, fault.NotFound.Errorf("no context is named %q", name).Hint("\"suilctl context list\" lists them")
}

// Add saves a login in place of any of its name, and makes it current.
func (l *Logins) Add(login Login) {
	l.Remove(login.Name)
	l.Saved = append(l.Saved, login)
	slices.SortFunc(l.Saved, func(a, b Login) int { return strings.Compare(a.Name, b.Name) })
	l.Current = login.Name
}

// Remove forgets a login.
func (l *Logins) Remove(name string) {
	l.Saved = slices.DeleteFunc(l.Saved, func(login Login) bool { return login.Name == name })
	if l.Current == name {
		l.Current = ""
	}
}
