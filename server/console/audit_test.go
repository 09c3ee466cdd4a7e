package console_test

import (
	"fmt"
	"net/http"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestAuditSaysWhoDidWhatAndKeepsTextAsText(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "audited1")
	v := f.visitor(operatorRole)
	v.get("/nodes/audited1/pause").submit("reason", `<img src="/x"> ok`).want(http.StatusOK)
	run := f.run(applyMode, "audited1").GetId()

	mine := v.get("/audit?actor="+v.name).want(http.StatusOK, "node paused audited1", `for 1h: <img src="/x"> ok`).lacks(run[24:])
	mine.follow("audited1").want(http.StatusOK, "paused")
	v.get("/audit?action=apply_started&since=1h&text="+run).want(http.StatusOK, "user:admin").follow(run[24:]).want(http.StatusOK, "audited1")
	v.get("/audit?until=2020-01-01").want(http.StatusOK, "No entry matches")
	v.get("/audit?since=soon%E2%80%AE").want(http.StatusBadRequest, `soon\u202e`, "24h, 7d")
	v.get("/audit?action=sang").want(http.StatusBadRequest, `no action "sang"`)
	f.tab(viewerRole, "/audit").look("audit")
}

func TestAuditIsPagedAndKeepsItsFilter(t *testing.T) {
	f := newFixture(t)
	tokens, prefix := suilv1.NewTokenServiceClient(f.conn), "paged-"
	for n := range 51 {
		must(tokens.CreateToken(f.admin, &suilv1.CreateTokenRequest{Name: fmt.Sprintf("%s%02d", prefix, n), Role: viewerRole}))(t)
	}
	first := f.visitor(viewerRole).get("/audit?text="+prefix).want(http.StatusOK, "paged-50", "paged-01").lacks("paged-00")
	first.follow("Next page").want(http.StatusOK, "paged-00", "First page").lacks("paged-01", "Next page")
}
