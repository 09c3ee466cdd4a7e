package view

import (
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Packages is the table of one node's installed packages.
func Packages() Table[*suilv1.InstalledPackage] {
	return Table[*suilv1.InstalledPackage]{
		textColumn("name", (*suilv1.InstalledPackage).GetName),
		textColumn("architecture", (*suilv1.InstalledPackage).GetArchitecture),
		textColumn("version", (*suilv1.InstalledPackage).GetVersion),
	}
}

// PackageMatches is the table of the machines that a query by package found.
func PackageMatches() Table[machine] {
	return Table[machine]{
		textColumn("node", machine.GetName),
		textColumn("role", machine.GetRole),
		textColumn("os", func(m machine) string { return osName(m.GetOs()) }),
		wordColumn("match", machine.GetPackageMatch),
		textColumn("packages", packageVersions),
		csvOnly("last_success", func(m machine) string { return exactTime(m.GetLastSuccessAt()) }),
	}
}

// packageVersions gives the architectures only where they tell packages of one name apart.
func packageVersions(m machine) string {
	var words []string
	for _, p := range m.GetPackages() {
		name := p.GetName()
		if slices.ContainsFunc(m.GetPackages(), func(other *suilv1.InstalledPackage) bool {
			return other.GetName() == name && other.GetArchitecture() != p.GetArchitecture()
		}) {
			name += ":" + p.GetArchitecture()
		}
		words = append(words, name+" "+p.GetVersion())
	}
	return strings.Join(words, ", ")
}

// Unsure warns of the machines that a query by package neither matched nor ruled out.
func (w Width) Unsure(machines []*suilv1.Machine) (lines []styled.Line) {
	var near, unknown []string
	var example string
	for _, m := range machines {
		switch m.GetPackageMatch() {
		case suilv1.PackageMatch_PACKAGE_MATCH_UNKNOWN:
			unknown = append(unknown, m.GetName())
		case suilv1.PackageMatch_PACKAGE_MATCH_NEARLY:
			if near = append(near, m.GetName()); example == "" {
				example = m.GetName() + " has " + packageVersions(m)
			}
		}
	}
	warn := func(nodes []string, what string, more ...styled.Line) {
		if len(nodes) > 0 {
			label := styled.Yellow.Textf("warning: %s (%s):", what, phrase.Count(len(nodes), "node"))
			lines = slices.Concat(lines, w.names(label, styled.Plain, nodes, briefRows), styled.Indent(2, more...))
		}
	}
	hint := func(text string) styled.Line {
		return separated(" ", styled.Cyan.Text("hint:"), styled.Plain.Text(text))
	}
	warn(near, "a match depends on an epoch or revision", styled.Plain.Text(example), hint("* stands for any, as in 'openssl<=*:3.0.14-*'; --unsure lists these too"))
	warn(unknown, "packages not known", hint("a plan or an apply records them; --unsure lists these too"))
	return lines
}
