package site

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

var siteID = regexp.MustCompile(`^[\w.-]{0,64}$`)

// format is the newest version of a site's data that this build reads.
const format = 1

const (
	dataDir    = "data"
	commonPath = dataDir + "/common"
)

var (
	errNoSite      = errors.New("this is not a site")
	errNewerFormat = errors.New("the site is written for a newer Suil")
)

// readCommon parses common.yaml, and refuses a format that is newer than this build.
func readCommon(fsys fs.FS) (*yamltree.Value, error) {
	if _, err := fs.Stat(fsys, dataDir); err != nil {
		return nil, problem.Errorf(problem.Pos{}, "%w: it has no %s.yaml", errNoSite, commonPath).
			Hint("`suilctl init` starts one, and --site names another folder")
	}
	common, err := yamltree.ReadFile(fsys, commonPath+".yaml", "")
	if err != nil {
		return nil, err
	}
	if n, err := common.Get("format").AsInt(); err == nil && n > format {
		return nil, problem.Errorf(common.Get("format").Pos, "%w: its format is %d, and this one reads %d", errNewerFormat, n, format).
			Hint("upgrade suilctl and suild")
	}
	return common, nil
}

func (l *loader) readSettings(common *yamltree.Value) {
	for _, e := range common.Fields() {
		if e.Key == keyVars || l.modules[e.Key] != nil {
			l.problems.Add(problem.Errorf(e.Pos, "common.yaml holds the site's settings, not %s", e.Key).
				Hint("a module's config for every node goes in data/modules/<module>.yaml, and so may vars"))
			common = without(common, e.Key)
		}
	}
	f := readFields(common, "", &l.problems,
		"format", "site_id", keyDeployment, "hierarchy", "rollout", keySchedule, "recipients", "digest_key")
	if common.Is(yamltree.Map) {
		f.Value = l.untagged(without(common, keyDeployment, keySchedule))
	}
	f.positive("format", format)
	if l.ID = f.line("site_id"); !siteID.MatchString(l.ID) {
		f.failf("site_id", "must be at most 64 letters, digits, dots, dashes and underscores")
	}
	l.checkRecipients(f)
	l.hierarchy = withGroupLevel(readHierarchy(f))
	l.readRollout(f.Get("rollout"))
	if key := f.Get("digest_key"); key.Is(yamltree.Secret) {
		l.DigestKey = key
	} else if !key.IsNull() {
		f.note("digest_key", problem.Errorf(key.Pos, "must itself be a secret").
			Hint("head -c 32 /dev/urandom | base64 | suilctl secret encrypt"))
	}

	l.common = &layer{parts: map[string]*part{}}
	for _, key := range []string{keyDeployment, keySchedule} {
		if v := common.Get(key); v != nil {
			l.common.parts[key] = l.newPart(key, v)
		}
	}
}

// untagged applies the merge tags of a value that has nothing below it.
func (l *loader) untagged(v *yamltree.Value) *yamltree.Value {
	v, err := yamltree.Merge(nil, v)
	l.problems.Add(err)
	return v
}

// without returns a copy of a map, less the given keys.
func without(v *yamltree.Value, keys ...string) *yamltree.Value {
	return yamltree.NewMap(v.Pos, slices.DeleteFunc(slices.Clone(v.Entries), func(e yamltree.Entry) bool {
		return slices.Contains(keys, e.Key)
	}))
}
