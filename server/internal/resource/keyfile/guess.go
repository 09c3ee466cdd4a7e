package keyfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// wellKnown has the files whose name tells their dialect. The first match counts.
var wellKnown = []struct {
	name    *regexp.Regexp
	dialect *dialect
}{
	{regexp.MustCompile(`^/etc/(default|sysconfig)/|\.(sh|env)$`), shell},
	{regexp.MustCompile(`/postgresql[^/]*\.conf$|^/etc/postgresql/.*\.conf$`), postgresql},
	{regexp.MustCompile(`/(redis|valkey|sentinel)[^/]*\.conf$|^/etc/(redis|valkey)/.*\.conf$`), redis},
	{regexp.MustCompile(`/php[^/]*\.ini$|/\.user\.ini$|^/etc/php`), php},
	{regexp.MustCompile(`/systemd/|\.(service|socket|timer|mount)$`), systemd},
	{regexp.MustCompile(`/\.?my\.cnf$|^/etc/(mysql|my\.cnf\.d)/|/\.?gitconfig$|/\.git/config$`), quoted},
	{regexp.MustCompile(`^/etc/sysctl\.|/postfix/main\.cf$|\.properties$`), plain},
}

var (
	phpSection     = regexp.MustCompile(`(?m)^\[PHP\]`)
	systemdSection = regexp.MustCompile(`(?m)^\[(Unit|Service)\]`)
	// assignment has the groups key, separator and the rest of the line.
	assignment = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_][^\s=:]*)(\s*=\s*|:\s|\s+)(.*)`)
	// quotedValue matches a line, or an example, whose whole value is in quotes.
	quotedValue = regexp.MustCompile(`(?m)^[ \t]*[#;]?[ \t]*[^\s=#;]+[ \t]*[=:][ \t]*(".*"|'.*')[ \t\r]*([#;].*)?$`)
	// postgresqlValue matches what PostgreSQL can read after a key.
	postgresqlValue = regexp.MustCompile(`^([\w.:/+-]+\s*(#|$)|')`)
)

func (k Key) dialectOf(text string) *dialect {
	if k.Dialect != "" {
		return dialectNamed(k.Dialect)
	}
	for _, known := range wellKnown {
		if slices.Contains(Dialects(k.Format), known.dialect.name) && known.name.MatchString(k.File) {
			return known.dialect
		}
	}
	var d *dialect
	switch {
	case k.Format == KeyValue:
		d = k.count(text).dialect()
	case phpSection.MatchString(text):
		d = php
	case systemdSection.MatchString(text):
		d = systemd
	}
	if d != nil {
		return d
	} else if isTrue(k.Quote) || quotedValue.MatchString(text) {
		return quoted
	}
	return undecided
}

// census counts the sorts of line in a keyvalue file.
type census struct {
	// tight are as KEY=value, spaced as key = value, and apart as key value.
	tight, spaced, apart int
	// variables are the tight lines that a shell could read, and capitals those of them in upper case.
	variables, capitals int
	// alien are the lines that PostgreSQL could not read.
	alien int
}

// count counts a file's settings. If it has none it counts the examples in its comments, or else the key itself.
func (k Key) count(text string) census {
	var settings, examples, own census
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		parts := assignment.FindStringSubmatch(strings.TrimLeft(line, blanks+"#;"))
		switch {
		case parts == nil:
		case !isComment(line):
			settings.add(parts[1], parts[2], parts[3])
		case strings.Contains(parts[2], "="), parts[1] == k.name() && strings.TrimSpace(parts[2]) == "" && !strings.Contains(parts[3], " "):
			examples.add(parts[1], parts[2], parts[3])
		}
	}
	own.add(k.name(), "=", "")
	return cmp.Or(settings, examples, own)
}

func (c *census) add(key, separator, rest string) {
	if !postgresql.keys.MatchString(key) || !postgresqlValue.MatchString(rest) || strings.Contains(separator, ":") {
		c.alien++
	}
	switch {
	case strings.TrimSpace(separator) == "":
		c.apart++
	case separator != "=" && !(strings.HasPrefix(separator, "=") && strings.HasPrefix(rest, "#")):
		c.spaced++
	case !shell.keys.MatchString(key):
		c.tight++
	case key == strings.ToUpper(key):
		c.capitals++
		fallthrough
	default:
		c.tight++
		c.variables++
	}
}

// dialect returns nil if the file is quoted or plain.
func (c census) dialect() *dialect {
	switch {
	case c.capitals > c.spaced, c.variables == c.tight && c.tight > c.spaced && c.tight >= c.apart:
		return shell
	case c.apart > c.tight+c.spaced:
		return redis
	case c.alien == 0 && c.spaced > 0:
		return postgresql
	}
	return nil
}

func isTrue(b *bool) bool  { return b != nil && *b }
func isFalse(b *bool) bool { return b != nil && !*b }
