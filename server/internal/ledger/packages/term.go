package packages

import (
	"regexp"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/linux"
	"suil.dev/suil/server/internal/ledger/internal/wildcard"
)

// A term asks for one package, as in "openssl>=3.0,<3.0.15".
type term struct {
	name   string // it may have wildcards, and end in an architecture
	bounds []bound
}

// A bound compares an installed version with a given one.
type bound struct {
	orders []int // the results of the comparison that satisfy it
	// epoch and revision are "" where they are left out, and "*" for any.
	epoch, upstream, revision string
}

var (
	nameSyntax  = regexp.MustCompile(`^[\w*][\w*.+:-]*$`)
	boundSyntax = regexp.MustCompile(`^([<>=!]+)\s*(?:(\d+|\*):)?([[:alnum:]][\w.+~^-]*?)(?:-([\w.+~^]+|\*))?$`)
)

// ordersOf returns the results of a comparison that satisfy an operator, or nil if it is none.
func ordersOf(operator string) []int {
	return map[string][]int{
		"<": {-1}, "<<": {-1}, "<=": {-1, 0},
		"=": {0}, "==": {0}, "!=": {-1, 1},
		">": {1}, ">>": {1}, ">=": {0, 1},
	}[operator]
}

func parseTerm(text string) (term, error) {
	refuse := func(what, part string) error {
		return fault.Invalid.Errorf("the package %.80q: %.80q is not %s", text, part, what).
			Hint("write it like openssl, 'openssl<3.0.15' or 'openssl>=3.0,<3.0.15'")
	}
	end := strings.IndexAny(text+"=", "<>=!")
	t := term{name: strings.TrimSpace(text[:end])}
	if !nameSyntax.MatchString(t.name) {
		return term{}, refuse("a name", t.name)
	}
	if end == len(text) {
		return t, nil
	}
	for part := range strings.SplitSeq(text[end:], ",") {
		part = strings.TrimSpace(part)
		m := boundSyntax.FindStringSubmatch(part)
		if m == nil || ordersOf(m[1]) == nil || strings.HasSuffix(part, "-") {
			return term{}, refuse("one of <, <=, =, !=, >= and > with a version", part)
		}
		t.bounds = append(t.bounds, bound{orders: ordersOf(m[1]), epoch: m[2], upstream: m[3], revision: m[4]})
	}
	return t, nil
}

// shards returns the indexes of the shards that may hold the term's packages.
func (t term) shards() (indexes []int) {
	if strings.Contains(t.name, "*") {
		for i := range shardCount {
			indexes = append(indexes, i)
		}
		return indexes
	}
	if end := strings.LastIndexAny(t.name, ":."); end >= 0 { // What follows may be an architecture.
		indexes = append(indexes, shardOf(t.name[:end]))
	}
	return append(indexes, shardOf(t.name))
}

// names reports whether the term means p, by its name alone or as "libc6:i386" or "glibc.i686".
func (t term) names(p *suilv1.InstalledPackage) bool {
	if wildcard.Match(t.name, p.GetName()) {
		return true
	}
	end := strings.LastIndexAny(t.name, ":.")
	return end >= 0 && t.name[end+1:] == p.GetArchitecture() && wildcard.Match(t.name[:end], p.GetName())
}

// A fit is how well something satisfies a query. A higher one is better.
type fit int

const (
	misses fit = iota
	nearly
	fits
)

func (t term) fit(format suilv1.PackageFormat, p *suilv1.InstalledPackage) fit {
	if !t.names(p) {
		return misses
	}
	scheme := linux.Deb
	if format == suilv1.PackageFormat_PACKAGE_FORMAT_RPM {
		scheme = linux.RPM
	}
	worst := fits
	for _, b := range t.bounds {
		switch {
		case b.holds(scheme, p.GetVersion()):
		case b.loosened().holds(scheme, p.GetVersion()):
			worst = nearly
		default:
			return misses
		}
	}
	return worst
}

// loosened returns the bound as an advisory means it, which knows nothing of epochs and revisions.
func (b bound) loosened() bound {
	if b.epoch == "" {
		b.epoch = "*"
	}
	if b.revision == "" {
		b.revision = "*"
	}
	return b
}

func (b bound) holds(scheme linux.VersionScheme, have string) bool {
	want := b.upstream
	switch b.epoch {
	case "*": // Compare takes a missing epoch for any.
	case "":
		want = "0:" + want
	default:
		want = b.epoch + ":" + want
	}
	switch b.revision {
	case "":
	case "*":
		if end := strings.LastIndexByte(have, '-'); end >= 0 {
			have = have[:end]
		}
		have, want = have+"-0", want+"-0"
	default:
		want += "-" + b.revision
	}
	return slices.Contains(b.orders, scheme.Compare(have, want))
}
