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
	{regexp.MustCompile(`\.properties$`), properties},
	{regexp.MustCompile(`^/etc/(default|sysconfig)/|\.(sh|env)$`), shell},
	{regexp.MustCompile(`/postgresql[^/]*\.conf$|^/etc/postgresql/.*\.conf$`), postgresql},
	{regexp.MustCompile(`/(redis|valkey|sentinel)[^/]*\.conf$|^/etc/(redis|valkey)/.*\.conf$`), redis},
	{regexp.MustCompile(`/php[^/]*\.ini$|/\.user\.ini$|^/etc/php`), php},
	{phpIni, php},
	{regexp.MustCompile(`/systemd/|\.(service|socket|timer|mount)$`), systemd},
	{regexp.MustCompile(`/\.?my\.cnf$|^/etc/(mysql|my\.cnf\.d)/`), mysql},
	{regexp.MustCompile(`/\.?gitconfig$|/\.git/config$`), quoted},
	{regexp.MustCompile(`^/etc/sysctl\.|/postfix/main\.cf$`), plain},
}

var (
	phpSection     = regexp.MustCompile(`(?m)^\[PHP\]`)
	systemdSection = regexp.MustCompile(`(?m)^\[(Unit|Service)\]`)
	mysqlSection   = regexp.MustCompile(`(?m)^\[(mysqld|mariadbd?)\]`)
	// assignment has the groups key, separator and the rest of the line.
	assignment = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_][^\s=:]*)(\s*=\s*|:\s|\s+)(.*)`)
	// quotedValue matches a line, or an example, whose whole value is in quotes.
	quotedValue = regexp.MustCompile(`(?m)^[ \t]*[#;]?[ \t]*[^\s=#;]+[ \t]*[=:][ \t]*(".*"|'.*')[ \t\r]*([#;].*)?$`)
	// postgresqlWord matches a value that PostgreSQL can read without quotes.
	postgresqlWord = regexp.MustCompile(`^[\w.+-][\w.:/-]*\s*(#|$)`)
)

// statedDialect returns the dialect that is given, or that the file's name tells, or nil.
func (k Key) statedDialect() *dialect {
	if k.Dialect != "" {
		return dialectNamed(k.Dialect)
	}
	for _, known := range wellKnown {
		if slices.Contains(Dialects(k.Format), known.dialect.name) && known.name.MatchString(k.File) {
			return known.dialect
		}
	}
	return nil
}

func (k Key) dialectOf(text string) *dialect {
	d := k.statedDialect()
	switch {
	case d != nil:
	case k.Format == KeyValue:
		d = k.count(text).dialect()
	case phpSection.MatchString(text):
		d = php
	case systemdSection.MatchString(text):
		d = systemd
	case mysqlSection.MatchString(text):
		d = mysql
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
	layouts
	// single and double count the values in each sort of quotes, and alien the lines
	// that PostgreSQL could not read. The examples in comments count too.
	single, double, alien int
}

type layouts struct {
	// tight are as KEY=value, spaced as key = value, and apart as key value.
	tight, spaced, apart int
	// variables are the tight lines that a shell could read, and capitals those of them in upper case.
	variables, capitals int
}

// count takes the layouts of a file's settings. If it has none it takes those of its examples, or else the key's own.
func (k Key) count(text string) (c census) {
	var examples, own layouts
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		parts := assignment.FindStringSubmatch(strings.TrimLeft(line, blanks+"#;"))
		if parts == nil {
			continue
		}
		switch key, separator, rest := parts[1], parts[2], parts[3]; {
		case !isComment(line):
			c.add(key, separator, rest)
			c.addValue(key, separator, rest)
		case strings.Contains(separator, "="), key == k.name() && strings.TrimSpace(separator) == "" && !strings.Contains(rest, " "):
			examples.add(key, separator, rest)
			c.addValue(key, separator, rest)
		}
	}
	own.add(k.name(), "=", "")
	c.layouts = cmp.Or(c.layouts, examples, own)
	return c
}

func (c *census) addValue(key, separator, rest string) {
	switch {
	case strings.HasPrefix(rest, `"`):
		c.double++
	case !postgresql.keys.MatchString(key), strings.Contains(separator, ":"):
		c.alien++
	case strings.HasPrefix(rest, "'"):
		c.single++
	case !postgresqlWord.MatchString(rest):
		c.alien++
	}
}

func (l *layouts) add(key, separator, rest string) {
	switch {
	case strings.TrimSpace(separator) == "":
		l.apart++
	case separator != "=" && (separator[0] != '=' || !strings.HasPrefix(rest, "#")):
		l.spaced++
	case !shell.keys.MatchString(key):
		l.tight++
	case key == strings.ToUpper(key):
		l.tight, l.variables, l.capitals = l.tight+1, l.variables+1, l.capitals+1
	default:
		l.tight, l.variables = l.tight+1, l.variables+1
	}
}

// dialect returns nil if the file is quoted or plain.
func (c census) dialect() *dialect {
	switch {
	case c.capitals > c.spaced, c.variables == c.tight && c.tight > c.spaced && c.tight >= c.apart:
		return shell
	case c.apart > c.tight+c.spaced:
		return redis
	case c.spaced > 0 && c.single >= c.double+c.alien:
		return postgresql
	}
	return nil
}

func isTrue(b *bool) bool  { return b != nil && *b }
func isFalse(b *bool) bool { return b != nil && !*b }
