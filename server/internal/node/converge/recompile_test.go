package converge_test

import (
	"context"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// collecting makes the node's catalogue depend on a file, as that of a module with probe.file does.
func (n *node) collecting(file string, declare func(answer catalog.Answer)) {
	n.job.Compile = func(ctx context.Context, _ *suilv1.Facts, probe converge.Prober) (*catalog.Catalog, error) {
		answers, err := probe(ctx, []catalog.Probe{{Kind: catalog.ProbeFile, Arg: n.path(file)}})
		if err != nil {
			return nil, err
		}
		n.reset()
		declare(answers[0])
		n.catalog.Collects, n.catalog.Redacted.Digest = true, "digest of "+answers[0].Text
		for _, res := range n.catalog.Resources {
			n.catalog.Redacted.Resources = append(n.catalog.Redacted.Resources, &suilv1.Resource{Id: res.ID})
		}
		return n.catalog, nil
	}
}

func copying(t *testing.T) *node {
	t.Helper()
	n := newNode(t)
	n.collecting("conf", func(conf catalog.Answer) {
		n.add("command", "install", &kind.Command{Run: n.sh("printf stock >conf; echo >>installs"), OnlyIf: n.sh("true")})
		n.handler("echo >>refreshes", n.file("copy", conf.Text))
	})
	return n
}

func TestANodeIsCompiledAgainWhenTheRunChangesWhatItCollects(t *testing.T) {
	n := copying(t)
	r := n.apply().want("changed changed changed").sent(5)
	n.wantFile("copy", "stock")
	n.wantFile("installs", "\n")
	n.wantFile("refreshes", "\n\n")
	if changes := r.GetResources()[1].GetChanges(); changes[0].GetBefore() != "absent" || r.GetCatalogDigest() != "digest of stock" {
		t.Errorf("%s, with the changes %v", r.GetCatalogDigest(), changes)
	}
}

func TestABoundApplyStopsIfCompilingAgainFindsMoreWork(t *testing.T) {
	n := copying(t)
	n.approve()
	n.apply().want("changed changed changed").fails("apply", "a new plan is needed")
	n.wantFile("copy", "")
	n.approve()
	n.apply().sent(3)
	n.wantFile("copy", "stock")
}

func TestABoundApplyConvergesIfCompilingAgainFindsNoWork(t *testing.T) {
	n := newNode(t)
	n.write("rhosts", "+")
	n.collecting("rhosts", func(found catalog.Answer) {
		if !found.Absent {
			n.add("file", "rhosts", &kind.File{Path: n.path("rhosts"), State: kind.Absent})
		}
	})
	n.approve()
	n.apply().want("changed").sent(1)
}

func TestANodeWhoseAnswersNeverSettleFails(t *testing.T) {
	n := newNode(t)
	n.collecting("f", func(old catalog.Answer) { n.file("f", old.Text+"x") })
	n.apply().want("changed").fails("verify", "still needs a change")
	n.wantFile("f", "xxxx")
}
