// Package settings decides what suilctl works on: which site, which server and
// which keys. A flag beats the environment, which beats the site's .env.
package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/siteenv"
)

// Settings are the effective values. Paths are absolute, and empty means not set.
type Settings struct {
	Site, State, Classifier    string
	Server, Token, CA, Context string
	AgeKey, AgeKeyFile         string
	Recipients                 []string
	SSHConfig, SudoPassword    string
	SSHPassword                string
	JSON                       bool

	sources map[string]source // by flag name
	dotEnv  siteenv.File
}

// source is where a setting came from. A later one beats an earlier one.
type source int

const (
	unset source = iota
	fromDotEnv
	fromEnvironment
	fromFlag
)

// AddFlags declares the global flags.
func AddFlags(flags *pflag.FlagSet) {
	flags.String("site", "", "the site's `folder` (default: the nearest one upward with data/common.yaml)")
	flags.String("state", "", "the `folder` of the embedded server's history (default: .suil in the site)")
	flags.String("classifier", "", "a `program` that lists and describes further nodes")
	flags.String("age-key-file", "", "the `files` of the keys that open secrets, separated by colons")
	flags.String("ssh-config", "", "an ssh_config `file` in place of ssh's own, or \"none\"")
	flags.String("server", "", "the `address` of a suild, as host:port")
	flags.String("token", "", "the `token` for that server; prefer SUIL_TOKEN, which ps does not show")
	flags.String("ca", "", "the `file` of the certificate that signed the server's")
	flags.String("context", "", "the `name` of a saved login, or \"local\" for the embedded server")
	flags.Bool("json", false, "print JSON")
}

// Load finds the site, reads its .env, and resolves every setting. Finding no
// site is not an error, but a dangerous setting in a .env that is not trusted is.
func Load(flags *pflag.FlagSet) (*Settings, error) {
	s, err := load(flags)
	if err != nil {
		return s, err
	}
	return s, s.checkTrust()
}

func load(flags *pflag.FlagSet) (*Settings, error) {
	l := &loader{flags: flags, sources: map[string]source{}}
	if l.site = l.path("site"); l.site == "" {
		l.site = findSite()
	}
	if isFolder(l.site) {
		var err error
		if l.dotEnv, err = siteenv.Read(l.site); err != nil {
			return nil, err
		}
	}
	s := &Settings{
		Site:         l.site,
		State:        l.path("state"),
		Classifier:   l.program("classifier"),
		Server:       l.text("server"),
		Token:        strings.TrimSpace(l.text("token")),
		CA:           l.path("ca"),
		Context:      l.text("context"),
		AgeKey:       l.text("age-key"),
		AgeKeyFile:   l.pathList("age-key-file"),
		Recipients:   splitRecipients(l.text("age-recipient")),
		SSHConfig:    l.text("ssh-config"),
		SudoPassword: l.text("sudo-password"),
		SSHPassword:  l.text("ssh-password"),
		JSON:         l.boolean("json"),
		sources:      l.sources,
		dotEnv:       l.dotEnv,
	}
	// No child may inherit it: not a classifier, git, an editor, nor a command in ssh_config.
	l.err = errors.Join(l.err, os.Unsetenv(variable("ssh-password")))
	if s.SSHConfig != "none" {
		s.SSHConfig = l.path("ssh-config")
	}
	if s.AgeKey == "" && l.sources["age-key-file"] == unset {
		if _, err := os.Stat(DefaultKeyFile()); err == nil {
			s.AgeKeyFile = DefaultKeyFile()
		}
	}
	return s, l.err
}

// splitRecipients splits at commas and newlines, and at blanks unless they are
// inside an SSH public key.
func splitRecipients(text string) (recipients []string) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if part = strings.TrimSpace(part); strings.HasPrefix(part, "ssh-") {
			recipients = append(recipients, part)
		} else {
			recipients = append(recipients, strings.Fields(part)...)
		}
	}
	return recipients
}

// DefaultKeyFile returns where the user's age key is unless a setting names
// another, or nothing for a user with no home.
func DefaultKeyFile() string { return siteenv.UserFile("age.key") }

// SiteFolder returns the site's folder, for a command that cannot do without.
func (s *Settings) SiteFolder() (string, error) {
	switch {
	case s.Site == "":
		return "", fault.NotFound.Errorf("no site here: neither this folder nor one above it has data/common.yaml").
			Hint(`name one with --site DIR, or make one with "suilctl init"`)
	case !isFolder(s.Site):
		return "", fault.NotFound.Errorf("the site %s is not a folder", s.Site)
	}
	return s.Site, nil
}

// SiteNamed reports whether the user named the site, rather than it being found from the working directory.
func (s *Settings) SiteNamed() bool { return s.sources["site"] != unset }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// findSite returns the nearest site upward, or nothing.
func findSite() string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	for {
		for _, name := range []string{"common.yaml", "common.yml"} {
			if _, err := os.Stat(filepath.Join(dir, "data", name)); err == nil {
				return dir
			}
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// loader reads settings by the name of their flag, and gathers the errors.
type loader struct {
	flags   *pflag.FlagSet
	site    string
	dotEnv  siteenv.File
	sources map[string]source
	err     error
}

func variable(name string) string {
	return "SUIL_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// text returns a setting's value. An empty value counts as set, so that SUIL_SERVER= overrides a line
// of .env.
func (l *loader) text(name string) string {
	if l.flags.Changed(name) {
		l.sources[name] = fromFlag
		return l.flags.Lookup(name).Value.String()
	}
	if value, ok := os.LookupEnv(variable(name)); ok {
		l.sources[name] = fromEnvironment
		return value
	}
	value, ok := l.dotEnv.Variables[variable(name)]
	if ok {
		l.sources[name] = fromDotEnv
	}
	return value
}

func (l *loader) boolean(name string) bool {
	switch value := l.text(name); strings.ToLower(value) {
	case "1", "true", "yes", "on":
		return true
	case "", "0", "false", "no", "off":
	default:
		l.err = errors.Join(l.err, fmt.Errorf("%s is %q, which is neither true nor false", variable(name), value))
	}
	return false
}

func (l *loader) path(name string) string { return l.absolute(name, l.text(name)) }

func (l *loader) pathList(name string) string {
	paths := filepath.SplitList(l.text(name))
	for i, path := range paths {
		paths[i] = l.absolute(name, path)
	}
	return strings.Join(paths, string(filepath.ListSeparator))
}

// program leaves a bare name to be found on PATH.
func (l *loader) program(name string) string {
	if program := l.text(name); !strings.Contains(program, "/") {
		return program
	}
	return l.path(name)
}

// absolute makes a path absolute. A path from .env is relative to the site, so that it means the same
// in every folder. "~/" is expanded here, since no shell has done it.
func (l *loader) absolute(name, path string) string {
	var base string
	var err error
	switch {
	case path == "" || filepath.IsAbs(path):
		return path
	case strings.HasPrefix(path, "~/"):
		path = path[2:]
		base, err = os.UserHomeDir()
	case l.sources[name] == fromDotEnv:
		base = l.site
	default:
		base, err = os.Getwd()
	}
	l.err = errors.Join(l.err, err)
	return filepath.Join(base, path)
}
