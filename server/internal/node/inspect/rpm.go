package inspect

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/resource/kind"
)

// rpmConffiles lists the configuration files, and the cron jobs that packages ship as ordinary files.
const rpmConffiles = `rpm --query --all --configfiles --dump; rpm --query --dump --file /etc/cron.*/* | grep '^/etc/cron\.'`

// rpmDumpLine matches a regular file in the output of --dump: its path, size, time, digest and mode.
var rpmDumpLine = regexp.MustCompile(`(?m)^(/.*) \d+ \d+ ([0-9a-f]{32}|[0-9a-f]{64}) 010[0-7]{4} `)

func (r *reader) readRPM(ctx context.Context) *installed {
	all := kind.ID{Kind: kindPackage, Name: "*"}
	names, ok := r.output(ctx, command("rpm", "--query", "--all", "--queryformat", `%{name}\n`))
	if !ok {
		r.state.leaveOut(all, "the node has no database of dpkg or rpm that can be read")
		return &installed{}
	}
	chosen, ok := r.output(ctx, command("dnf", "--quiet", "--cacheonly", "--disablerepo=*", "repoquery", "--userinstalled", "--queryformat", "%{name}\n"))
	if !ok {
		r.state.note(all, "dnf does not say which were installed by hand")
	}
	dump, _ := r.output(ctx, command("sh", "-c", rpmConffiles)) // grep fails if it finds nothing.

	db, byHand := &installed{digests: parseRPMDump(dump)}, strings.Fields(chosen)
	for name := range strings.FieldsSeq(names) {
		if name != "gpg-pubkey" { // rpm lists the keys that it trusts as packages.
			manual := slices.Contains(byHand, name)
			db.packages = append(db.packages, installedPackage{name: name, byHand: manual, automatic: ok && !manual})
		}
	}
	return db
}

// parseRPMDump returns each file's digest by its path. A file that is owned but not shipped has only zeros.
func parseRPMDump(dump string) map[string]string {
	digests := map[string]string{}
	for _, match := range rpmDumpLine.FindAllStringSubmatch(dump, -1) {
		if strings.Trim(match[2], "0") != "" {
			digests[match[1]] = match[2]
		}
	}
	return digests
}
