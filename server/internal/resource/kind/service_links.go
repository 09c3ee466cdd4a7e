package kind

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// compareLinks mends the links that systemctl overlooks. It calls a unit enabled if any link
// leads to it, and disables none that is masked or has lost its file.
func (s *Service) compareLinks(d *Diff, found *executorv1.UnitState, scope *Scope) error {
	switch state := found.GetFileState(); {
	case isFalse(s.Enabled) && (state == "" || strings.HasPrefix(state, "masked") && !isFalse(s.Masked)):
		for _, link := range found.GetLinks() {
			d.dropLink(link, scope)
		}
	case isTrue(s.Enabled) && len(found.GetFiles()) > 0:
		texts, managed, err := unitTexts(found, scope)
		if err != nil {
			return err
		}
		d.matchInstall(found, parseInstall(texts), managed, scope)
	}
	return nil
}

// matchInstall gives an enabled unit the links that its [Install] section asks for. If the site wrote
// that section, the unit also loses the others. A package's unit keeps them, since they may be another package's.
func (d *Diff) matchInstall(found *executorv1.UnitState, section install, managed bool, scope *Scope) {
	wanted := section.links(found.GetId())
	if len(wanted) == 0 {
		return
	}
	for _, link := range slices.Sorted(maps.Keys(wanted)) {
		// Packages compete for an alias such as display-manager.service.
		if !slices.Contains(found.GetLinks(), link) && (managed || wanted[link] != "Alias") {
			d.change("link", "", link)
			d.changePath(&executorv1.PathState{Path: link}, nil).Becomes = &executorv1.ChangePath_Symlink{Symlink: found.GetFiles()[0].GetPath()}
		}
	}
	for _, link := range found.GetLinks() {
		if managed && wanted[link] == "" && strings.HasPrefix(link, unitFolder) {
			d.dropLink(link, scope)
		}
	}
}

// dropLink removes a link, unless another resource manages it.
func (d *Diff) dropLink(link string, scope *Scope) {
	if !scope.manages(link) {
		d.change("link", link, string(Absent))
		d.unlink(&executorv1.PathState{Path: link, Type: typeSymlink})
	}
}

// unitTexts returns the text of a unit's file and drop-ins, in order, as they will be once the
// catalogue's files are written. It also reports whether one of those has an [Install] section.
func unitTexts(found *executorv1.UnitState, scope *Scope) (texts []string, managed bool, err error) {
	unit, fragment := found.GetId(), found.GetFiles()[0].GetPath()
	template := unit
	if prefix, _, instance := strings.Cut(unit, "@"); instance {
		template = prefix + "@" + path.Ext(unit)
	}
	// place sorts the unit file first, and the drop-ins by name. systemctl reads no other file.
	place := func(p string) (string, bool) {
		folder := path.Base(path.Dir(p))
		if folder == unit+".d" || folder == template+".d" {
			return path.Base(p), path.Ext(p) == ".conf" && strings.Contains(p, "/systemd/system/")
		}
		return "", p == fragment || p == unitFolder+unit || p == unitFolder+path.Base(fragment)
	}

	byPlace := make(map[string]string)
	for _, file := range found.GetFiles() {
		if key, read := place(file.GetPath()); read && !declares(scope, ID{"file", file.GetPath()}, Absent) {
			byPlace[key] = string(file.GetContent())
		}
	}
	for _, declared := range scope.OfKind("file") {
		file := declared.Resource.(*File)
		key, read := place(file.Path)
		_, onNode := byPlace[key]
		switch {
		case !read || file.absent() || onNode && isFalse(file.Replace):
			continue
		case file.Content != nil:
			byPlace[key] = *file.Content
		case file.Source != nil:
			if byPlace[key], err = readBlob(file.Source); err != nil {
				return nil, false, fmt.Errorf("read the source of %s: %w", file.Path, err)
			}
		}
		managed = managed || len(parseInstall([]string{byPlace[key]})) > 0
	}
	for _, key := range slices.Sorted(maps.Keys(byPlace)) {
		texts = append(texts, byPlace[key])
	}
	return texts, managed, nil
}

// install is the settings of an [Install] section, each a list of words.
type install map[string][]string

// parseInstall reads the [Install] sections of a unit's files, as systemd.syntax(7) describes them.
func parseInstall(texts []string) install {
	settings := make(install)
	for _, text := range texts {
		var section, continued string
		for line := range strings.Lines(text + "\n\n") {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
				continue
			}
			if start, more := strings.CutSuffix(line, `\`); more {
				continued += start + " "
				continue
			}
			line, continued = continued+line, ""
			key, value, assigns := strings.Cut(line, "=")
			switch key = strings.TrimSpace(key); {
			case strings.HasPrefix(line, "["):
				section = line
			case section != "[Install]" || !assigns:
			case strings.TrimSpace(value) == "":
				settings[key] = nil
			default:
				settings[key] = append(settings[key], strings.Fields(value)...)
			}
		}
	}
	return settings
}

// links maps the links that enabling a unit makes to the settings that ask for them.
// It returns none if a name depends on the node, as one with %H does.
func (section install) links(unit string) map[string]string {
	stem := strings.TrimSuffix(unit, path.Ext(unit))
	prefix, instance, _ := strings.Cut(stem, "@")
	specifiers := strings.NewReplacer("%n", unit, "%N", stem, "%p", prefix, "%i", instance, `"`, "", "'", "")
	links := make(map[string]string)
	for setting, suffix := range map[string]string{"WantedBy": ".wants/" + unit, "RequiredBy": ".requires/" + unit, "UpheldBy": ".upholds/" + unit, "Alias": ""} {
		for _, word := range section[setting] {
			name := specifiers.Replace(word)
			switch {
			case !unitName.MatchString(name) || !unitSuffix.MatchString(name):
				return nil
			case setting != "Alias" || instance == "" && name != unit: // An instance's aliases lead to its template.
				links[unitFolder+name+suffix] = setting
			}
		}
	}
	return links
}
