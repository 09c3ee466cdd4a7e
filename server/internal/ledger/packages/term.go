package packages

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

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

const termHint = "write it like openssl, 'openssl<3.0.15' or 'openssl>=3.0,<3.0.15'"

var (
	nameSyntax    = regexp.MustCompile(`^[\w*][\w*.+:-]*$`)
	versionSyntax = regexp.MustCompile(`^(?:(\d+|\*):)?([[:alnum:]][\w.+~^-]*?)(?:-([\w.+~^]+|\*))?$`)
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
	end := strings.IndexAny(text+"=", "<>=!")
	t := term{name: strings.TrimSpace(text[:end])}
	if !nameSyntax.MatchString(t.name) {
		return term{}, fault.Invalid.Errorf("the package %.80q: %.80q is not a name", text, t.name).Hint(termHint)
	}
	if end == len(text) {
		return t, nil
	}
	for part := range strings.SplitSeq(text[end:], ",") {
		b, err := parseBound(strings.TrimSpace(part))
		if err != nil {
			return term{}, fault.Invalid.Errorf("the package %.80q: %w", text, err).Hint("%s", cmp.Or(fault.HintOf(err), termHint))
		}
		t.bounds = append(t.bounds, b)
	}
	return t, nil
}

func parseBound(text string) (bound, error) {
	version := strings.TrimLeft(text, "<>=!")
	orders := ordersOf(strings.TrimSuffix(text, version))
	version = strings.TrimSpace(version)
	switch m := versionSyntax.FindStringSubmatch(version); {
	case orders == nil || version == "":
		return bound{}, fault.Errorf("%.80q is not one of <, <=, =, !=, >= and > with a version", text)
	case m == nil && strings.Contains(version, "*"):
		return bound{}, fault.Errorf("in a version, * can only stand for the whole epoch or revision").Hint("give a range, as in 'bash>=5.2,<5.3'")
	case m == nil || strings.HasSuffix(version, "-"):
		return bound{}, fault.Errorf("%.80q is not a version", version)
	case m[1] == "" && !unicode.IsDigit(rune(version[0])):
		// It is mostly a tag such as v4, which dpkg puts above every number, and rpm below.
		return bound{}, fault.Errorf("the version %.80q does not start with a digit", version).Hint("if an RPM's really does not, put its epoch first, as in 0:svn123")
	default:
		return bound{orders: orders, epoch: m[1], upstream: m[2], revision: m[3]}, nil
	}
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
	// Either reading may be the one that was meant, so only their agreement is an answer.
	switch strictly, loosely := t.holds(scheme, p.GetVersion()), t.loosened().holds(scheme, p.GetVersion()); {
	case strictly != loosely:
		return nearly
	case strictly:
		return fits
	}
	return misses
}

// holds reports whether a version is within all the bounds, in the package manager's own order.
func (t term) holds(scheme linux.VersionScheme, version string) bool {
	return !slices.ContainsFunc(t.bounds, func(b bound) bool { return !b.holds(scheme, version) })
}

// loosened returns the term as an advisory means it, which knows nothing of epochs and revisions.
func (t term) loosened() term {
	loose := term{name: t.name}
	for _, b := range t.bounds {
		b.epoch, b.revision = cmp.Or(b.epoch, "*"), cmp.Or(b.revision, "*")
		loose.bounds = append(loose.bounds, b)
	}
	return loose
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
