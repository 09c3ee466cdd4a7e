package daemon_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestOnlyAPushThatCompilesBecomesCurrent(t *testing.T) {
	b := newFixture(t, 1)
	b.config.Site = ""
	_, err := b.start().StartRun(b.ctx, &suilv1.StartRunRequest{Mode: plan})
	b.wantCode(err, codes.FailedPrecondition, "no current revision")
	good := must(b.push(false))(t)

	b.setMotd("drafted")
	draft := must(b.push(true))(t)
	b.write("modules/app/main.star", "def resources(config, node):\n    fiel('/x')\n")
	_, err = b.push(false)
	b.wantCode(err, codes.FailedPrecondition, "modules/app/main.star")
	if !good.GetCurrent() || draft.GetCurrent() || b.current() != good.GetId() || good.GetCreatedBy() != "user:admin" {
		t.Errorf("after pushing %v and drafting %v, %s is current", good, draft, b.current())
	}

	base := &suilv1.DiffCatalogsRequest_BaseRevision{BaseRevision: good.GetId()}
	diffs := must(drain(b.DiffCatalogs(b.ctx, &suilv1.DiffCatalogsRequest{Revision: draft.GetId(), Base: base})))(t)
	if !strings.Contains(fmt.Sprint(diffs), "drafted") {
		t.Errorf("the draft differs by %v", diffs)
	}
	b.restart()
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 changed")
	b.wantMotd("first")
}

func TestLargeFileSurvivesTheStore(t *testing.T) {
	b := newFixture(t, 1)
	b.config.Site = ""
	b.write("modules/app/main.star", "def resources(config, node):\n    file(node.vars.home + '/big', source = 'big')\n")
	var want []byte
	var chunks []*suilv1.FileChunk
	for i := range 10 {
		data := bytes.Repeat([]byte{byte(i)}, 1<<20-7)
		want, chunks = append(want, data...), append(chunks, &suilv1.FileChunk{Path: "modules/app/files/big", Data: data})
	}
	must(b.start().push(false, chunks...))(t)
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 changed")
	if got := must(os.ReadFile(b.home("n1", "big")))(t); !bytes.Equal(got, want) {
		t.Errorf("the node has %d bytes that are not the %d pushed", len(got), len(want))
	}
}

func TestBrokenFolderLeavesTheLastGoodRevisionCurrent(t *testing.T) {
	b := newFixture(t, 1).start()
	good := b.current()
	b.write("data/roles/app.yaml", "modules: [app\n")
	b.restart()
	applied := b.run(&suilv1.StartRunRequest{Mode: apply})
	b.want(applied, "succeeded: n1 changed")
	if problems := fmt.Sprint(applied.GetProblems()); applied.GetRevision() != good || !strings.Contains(problems, "data/roles/app.yaml") {
		t.Errorf("the run used revision %s with the warnings %s", applied.GetRevision(), problems)
	}

	b.setMotd("fixed")
	b.await("the server notices by itself", func() bool {
		req := &suilv1.ListAuditEntriesRequest{Actions: []suilv1.AuditAction{suilv1.AuditAction_AUDIT_ACTION_REVISION_MADE_CURRENT}}
		return len(must(b.ListAuditEntries(b.ctx, req))(t).GetEntries()) == 2
	})
	pushed := must(b.push(false, &suilv1.FileChunk{Path: "files/extra"}))(t)
	if b.restart(); b.current() != pushed.GetId() {
		t.Error("a restart let the unchanged folder undo a push")
	}
}

func TestPushedSiteStaysInItsFolder(t *testing.T) {
	b := newFixture(t, 1)
	b.config.Site = ""
	b.start()
	outside := filepath.Join(t.TempDir(), "outside")
	for _, path := range []string{"../outside", "files/../../outside", outside, "files/a\x00b", ".env", "store.db", ""} {
		_, err := b.push(true, &suilv1.FileChunk{Path: path, Data: []byte("x")})
		b.wantCode(err, codes.InvalidArgument, "")
	}
	_, err := b.push(true, &suilv1.FileChunk{Path: "files/a", Data: make([]byte, 1<<20+1)})
	b.wantCode(err, codes.ResourceExhausted, "1 MiB")

	b.check(os.WriteFile(outside, []byte("the server's own"), 0o600))
	for _, reach := range []string{
		fmt.Sprintf("file('/x', source = %q)", outside),
		fmt.Sprintf("file('/x', source = %q)", strings.Repeat("../", 12)+outside),
		fmt.Sprintf("file('/x', content = template(%q))", outside),
		fmt.Sprintf("download('/x', url = %q, sha256 = %q)", "file://"+outside, strings.Repeat("0", 64)),
	} {
		b.write("modules/app/main.star", "def resources(config, node):\n    "+reach+"\n")
		_, err := b.push(false)
		b.wantCode(err, codes.FailedPrecondition, "main.star")
	}
}

func TestPushedSiteCannotUseTheServersKeysOrPrograms(t *testing.T) {
	b := newFixture(t, 1)
	b.config.Site = ""
	b.config.Credentials = t.TempDir() // The key that the site names is now outside it.
	b.check(os.Mkdir(b.home("n2", ""), 0o700))
	b.addNode("n2", "transport: local")
	_, err := b.start().push(false)
	b.wantCode(err, codes.FailedPrecondition, "transport: local")

	applied := b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n1", "n2"), Revision: must(b.push(true))(t).GetId()})
	b.want(applied, "failed: n1 unreachable, n2 unreachable")
	b.wantMotd("", "")
	for node, cause := range map[string]string{"n1": "credentials", "n2": "transport: local"} {
		if failure := applied.rows[node].GetFailure(); !strings.Contains(failure.String(), cause) {
			t.Errorf("%s failed with %v, want %q", node, failure, cause)
		}
	}
	_, err = drain(b.DiffCatalogs(b.ctx, &suilv1.DiffCatalogsRequest{Base: &suilv1.DiffCatalogsRequest_BaseGitRef{BaseGitRef: "HEAD"}}))
	b.wantCode(err, codes.InvalidArgument, "Git")
}

func TestAccountsInOneStoreShareNothing(t *testing.T) {
	b := newFixture(t, 1).start()
	b.run(&suilv1.StartRunRequest{Mode: plan})
	first := b.ctx
	b.config.Account = "another"
	b.restart()
	_, err := b.GetCaller(first, &suilv1.GetCallerRequest{})
	b.wantCode(err, codes.Unauthenticated, "")
	_, err = b.GetRun(b.ctx, &suilv1.GetRunRequest{RunId: "latest"})
	b.wantCode(err, codes.NotFound, "")
	_, err = b.GetFacts(b.ctx, &suilv1.GetFactsRequest{Node: "n1"})
	b.wantCode(err, codes.NotFound, "")
}
