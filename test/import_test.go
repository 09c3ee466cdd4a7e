package test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"suil.dev/suil/test/internal/lab"
)

func TestReportsOfTheRealToolsImport(t *testing.T) {
	t.Parallel()
	if lab.Suite() != lab.Debian12 {
		t.Skip("this tests the tools, not the host, and expects their versions in Debian 12")
	}
	l := lab.Start(t, 1, "puppet-agent", "cfengine3", "ansible")
	h, site := l.Hosts[0], l.Site(t, nil)
	h.Upload(t, "testdata/peer-reports.sh", "/root/peer-reports.sh", 0o755)
	for name := range strings.FieldsSeq(h.Run(t, "/root/peer-reports.sh /root/reports; ls /root/reports")) {
		site.Write(t, name, h.ReadFile(t, "/root/reports/"+name))
	}
	for range 2 {
		for _, args := range []string{
			"--tool puppet puppet-failed.yaml puppet-unchanged.yaml puppet-changed.yaml puppet-noop.yaml",
			"--tool ansible --noop ansible-noop.json",
			"--tool ansible --real ansible-changed.json ansible-mixed.json",
			"--tool cfengine --node h1 cfengine.log",
		} {
			site.Suilctl(t, strings.Fields("import "+args)...).Want(t, 0)
		}
	}
	site.Suilctl(t, "import", "--tool", "puppet", "ansible-changed.json").Want(t, 1, "ansible-changed.json: not a whole Puppet report")

	rows, err := csv.NewReader(strings.NewReader(site.Suilctl(t, "rows", "--csv").Want(t, 0).Stdout)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, row := range slices.Backward(rows[1:]) {
		var cells []string
		for _, column := range []string{"tool", "node", "status", "changed", "failed", "total"} {
			cells = append(cells, row[slices.Index(rows[0], column)])
		}
		got = append(got, strings.TrimSpace(strings.Join(cells, " ")))
	}
	want := []string{
		"puppet h1 noop 3 0 10", "puppet h1 changed 3 0 10", "puppet h1 unchanged 0 0 10", "puppet h1 failed 1 1 12",
		"ansible h1 noop 3 0 5", "ansible h1 changed 3 0 5", "ansible h1 unchanged 0 0 5", "ansible h2 failed 3 1 5", "ansible h3 failed 0 1 1",
		"cfengine h1 changed", "cfengine h1 unchanged", "cfengine h1 failed",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	site.Suilctl(t, "query", "--resource", "/srv/peers/puppet/a", "--history").Want(t, 0, "file[/srv/peers/puppet/a] changed")
}
