package kind

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

var (
	nftName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
	// nftOpaque matches strings and comments, in which braces do not count.
	nftOpaque = regexp.MustCompile(`"[^"]*"|#[^\n]*`)
)

// NftTable is one table of nftables.
type NftTable struct {
	Name    string  `attr:"name,key" doc:"The table's name."`
	Family  string  `attr:"family,meta" doc:"inet (the default), ip, ip6, arp, bridge or netdev."`
	Content *string `attr:"content" doc:"What goes between the table's braces: its chains, sets and maps."`
	State   State   `attr:"state,meta" doc:"present (the default) or absent."`
}

// Validate implements Resource.
func (t *NftTable) Validate() error {
	switch {
	case !nftName.MatchString(t.Name):
		return invalid("name", "%q is not the name of a table", t.Name)
	case !slices.Contains([]string{"inet", "ip", "ip6", "arp", "bridge", "netdev"}, t.family()):
		return invalid("family", "must be inet, ip, ip6, arp, bridge or netdev, not %q", t.Family)
	case t.Content == nil && !t.absent():
		return invalid("content", "is required")
	case t.Content != nil && !staysInBraces(*t.Content):
		return invalid("content", "has a brace or a quote without its pair").hint("give only what goes between the table's own braces")
	}
	return t.State.validate()
}

// staysInBraces reports whether content cannot end its table, and so reach another.
func staysInBraces(content string) bool {
	depth := 0
	for _, r := range nftOpaque.ReplaceAllString(content, "") {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth < 0 || r == '"' || r == 0 {
			return false
		}
	}
	return depth == 0
}

// Probes implements Resource.
func (t *NftTable) Probes() []*executorv1.Probe {
	probe := &executorv1.NftTableProbe{Family: t.family(), Name: t.Name, Script: t.script()}
	return append([]*executorv1.Probe{textProbe(t.file(), false), {Kind: &executorv1.Probe_NftTable{NftTable: probe}}}, t.loader().probes()...)
}

// Diff implements Resource.
func (t *NftTable) Diff(in Input) (Diff, error) {
	var d Diff
	file, found := in.Observed[0].GetPath(), in.Observed[1].GetNftTable()
	saved, err := textOf(file)
	live, wanted := string(found.GetLive()), string(found.GetWanted())
	switch {
	case err != nil:
		return d, err
	case t.absent():
		if live != "" {
			d.change("table", string(Present), string(Absent))
			t.load(&d)
		}
		t.loader().remove(&d, in.Observed[2:])
		d.remove(file)
		return d, nil
	case !found.GetAvailable():
		return d, missing("the node has no nft: install the package nftables first")
	case len(found.GetRefusal()) > 0 && in.Sensitive:
		return d, missing("nft refuses the table; its message is withheld, since it may quote a secret")
	case len(found.GetRefusal()) > 0: // An earlier change may bring a user or an interface that it names.
		return d, missing("%s", found.GetRefusal())
	}

	if live != wanted {
		d.change("table", "", "")
		d.Changes[0].Diff = strings.ToValidUTF8(udiff.Unified("live", "wanted", live, wanted), "?")
	}
	// Only the file shows a change to the first elements of a dynamic set.
	boot := t.bootScript()
	if live != wanted || saved != boot {
		t.load(&d)
	}
	d.writeText(file, boot, in.Sensitive)
	if live != wanted && saved != boot {
		d.Changes[1].Diff = "" // The file's diff would repeat the table's.
	}
	err = t.loader().ensure(&d, in.Observed[2:])
	return d, err
}

func (t *NftTable) load(d *Diff) {
	op := &executorv1.LoadNftTable{Family: t.family(), Name: t.Name, Script: t.script()}
	d.do(&executorv1.Operation{Kind: &executorv1.Operation_LoadNftTable{LoadNftTable: op}})
}

// script returns the definition of the table, or "" if the table is to be absent.
func (t *NftTable) script() string {
	if t.absent() {
		return ""
	}
	return t.header() + " {\n" + strings.TrimRight(*t.Content, "\n") + "\n}\n"
}

// bootScript returns the script that replaces the table, whether or not it exists.
func (t *NftTable) bootScript() string {
	return fmt.Sprintf("%s\ndelete %s\n%s", t.header(), t.header(), t.script())
}

func (t *NftTable) family() string { return cmp.Or(t.Family, "inet") }
func (t *NftTable) header() string { return "table " + t.family() + " " + t.Name }
func (t *NftTable) file() string   { return "/etc/nftables.d/suil-" + t.family() + "-" + t.Name + ".nft" }

func (t *NftTable) after() []ID {
	ids := []ID{{"package", "nftables"}}
	for _, p := range t.paths() {
		ids = append(ids, containers(p)...)
	}
	return ids
}

func (t *NftTable) paths() []string { return append([]string{t.file()}, t.loader().paths()...) }
func (t *NftTable) absent() bool    { return t.State == Absent }
func (*NftTable) guarded() bool     { return true }
