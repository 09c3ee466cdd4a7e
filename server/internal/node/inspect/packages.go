package inspect

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/resource/kind"
)

// packageName is what the packages module accepts.
var packageName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9+._:-]*$`)

// installed is what a package manager knows.
type installed struct {
	packages []installedPackage
	// digests has the MD5 or SHA-256 of each configuration file as it was shipped, by path.
	digests map[string]string
	// edited says of each of those whether it now differs. It is nil until they have been compared.
	edited map[string]bool
}

type installedPackage struct {
	name string
	// byHand says that a person asked for it, and automatic that it came as a dependency. The base system is neither.
	byHand, automatic bool
	held              bool
}

// packageDatabase reads dpkg's database or, on a node of the Red Hat family or without dpkg, rpm's.
func (r *reader) packageDatabase(ctx context.Context) *installed {
	if r.installed != nil {
		return r.installed
	}
	if r.facts(ctx).GetOs().GetFamily() != "redhat" {
		r.installed = r.readDpkg(ctx)
	}
	if r.installed == nil {
		r.installed = r.readRPM(ctx)
	}
	return r.installed
}

func (r *reader) readPackages(ctx context.Context) {
	if !r.wants(kindPackage) {
		return
	}
	for _, p := range r.packageDatabase(ctx).packages {
		if !r.selects(kindPackage, p.name) && (!r.byDefault() || !p.byHand) {
			continue
		}
		if !packageName.MatchString(p.name) {
			r.state.leaveOut(kind.ID{Kind: kindPackage, Name: p.name}, "the packages module does not accept its name")
			continue
		}
		r.state.add(packagesInstall, p.name, text(p.name))
		if p.held {
			r.state.add(packagesHold, p.name, text(p.name))
		}
		if p.automatic {
			r.state.note(kind.ID{Kind: kindPackage, Name: "*"}, "some came as dependencies, and an apply marks them as installed by hand")
		}
	}
}

// conffiles says of each configuration file of a package whether it was edited or removed.
// The node compares them, so that no private content travels.
func (r *reader) conffiles(ctx context.Context) map[string]bool {
	db := r.packageDatabase(ctx)
	if db.edited != nil {
		return db.edited
	}
	db.edited = map[string]bool{}
	for length, program := range map[int]string{32: "md5sum", 64: "sha256sum"} {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(db.digests)), func(name string) bool { return len(db.digests[name]) != length })
		if len(names) == 0 {
			continue
		}
		sum := command("xargs", "-0", program, "--zero", "--")
		sum.Stdin = []byte(strings.Join(names, "\x00"))
		printed, _ := r.output(ctx, sum) // It fails if any file is missing.
		if printed == "" {
			r.state.leaveOut(fileID("/etc/**"), "edited configuration files cannot be found without xargs and "+program)
			continue
		}
		for _, name := range names {
			db.edited[name] = true
		}
		for line := range strings.SplitSeq(printed, "\x00") {
			if digest, name, _ := strings.Cut(line, "  "); digest != "" && db.digests[name] == digest {
				db.edited[name] = false
			}
		}
	}
	return db.edited
}
