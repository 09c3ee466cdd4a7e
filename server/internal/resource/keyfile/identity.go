package keyfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Canonical returns the key's path in the form that all its spellings share, as far as that shows without the file's text.
func (k Key) Canonical() []string {
	d := k.statedDialect()
	switch {
	case d == nil:
		return k.Path
	case k.inPHPIni(d, "") && !phpScope.MatchString(k.section()):
		return []string{k.name()}
	}
	return append(slices.Clone(k.Path[:len(k.Path)-1]), d.canonical(k.name()))
}

// Same reports whether two keys of one file are one key to the program that reads it.
func (k Key) Same(other Key) bool {
	k.Dialect = cmp.Or(k.Dialect, other.Dialect)
	path := k.Canonical()
	k.Path = other.Path
	return slices.Equal(path, k.Canonical())
}

// canonical returns a name in the form that all its spellings share.
func (d *dialect) canonical(name string) string {
	if d.anyCase {
		name = strings.ToLower(name)
	}
	if d == mysql {
		return strings.TrimPrefix(strings.ReplaceAll(name, "-", "_"), "loose_")
	}
	return name
}

var (
	// phpIni matches the files of PHP's own settings. Those of php-fpm's pools end in .conf.
	phpIni = regexp.MustCompile(`/(php(-[^/]*)?|\.user)\.ini$|/php(\d*|(-zts)?\.d)/(.*/)?(conf\.d|mods-available)/[^/]*\.ini$|/php(-zts)?\.d/[^/]*\.ini$`)
	// phpScope matches the sections that mean something in such a file.
	phpScope     = regexp.MustCompile(`(?i)^(PATH|HOST)\s*=`)
	phpExtension = regexp.MustCompile(`(?i)^(zend_)?extension$`)
)

// inPHPIni reports whether the file holds PHP's own settings, where ordinary sections are only headings.
func (k Key) inPHPIni(d *dialect, text string) bool {
	return d == php && (phpIni.MatchString(k.File) || k.section() == "PHP" || phpSection.MatchString(text))
}

// inScope reports whether an entry is in the part of the file where the key counts.
func (f *lineFile) inScope(e entry) bool {
	if !f.headings {
		return e.section == f.section()
	} else if phpExtension.MatchString(e.key) && !phpScope.MatchString(e.section) {
		return !phpScope.MatchString(f.section())
	}
	// For any other key, an ordinary section does not end [PATH=] or [HOST=].
	for _, h := range slices.Backward(f.scopes) {
		if h.line.start < e.lines.start {
			return h.name == f.section()
		}
	}
	return !phpScope.MatchString(f.section())
}

// own returns those of the entries that are of the file's key. Where programs differ on
// whether case counts, another spelling does only if the file lacks the exact one.
func (f *lineFile) own(entries []entry) []entry {
	var exact, loose []entry
	name := f.dialect.canonical(f.name())
	for _, e := range entries {
		if key := f.dialect.canonical(e.key); strings.EqualFold(key, name) && f.inScope(e) {
			if loose = append(loose, e); key == name {
				exact = append(exact, e)
			}
		}
	}
	if f.dialect.folded && f.Format == INI && exact == nil {
		return loose
	}
	return exact
}
