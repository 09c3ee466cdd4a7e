package console_test

import (
	"net/http"
	"net/url"
	"sync"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (f *fixture) auditEntriesBy(actor string) int {
	f.Helper()
	return len(must(suilv1.NewAuditServiceClient(f.conn).ListAuditEntries(f.admin, &suilv1.ListAuditEntriesRequest{Actor: actor}))(f).GetEntries())
}

func TestAConfirmationThatIsSentManyTimesActsOnce(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "once1")
	v := f.visitor(operatorRole)
	action, values := v.get("/nodes/once1/pause").want(http.StatusOK, "once1").form("reason", "a new disk")
	v.post(action, url.Values{"reason": {"unconfirmed"}}).want(http.StatusBadRequest, "nothing was done")
	f.visitor(viewerRole).post(action, values).want(http.StatusForbidden, "needs the role operator")
	if n := f.auditEntriesBy(v.name); n != 0 {
		t.Fatalf("asking did %d things", n)
	}

	var clicks sync.WaitGroup
	for range 4 {
		req := v.request(http.MethodPost, action, values)
		clicks.Go(func() {
			if resp, err := v.client.Do(req); err != nil {
				t.Error(err)
			} else if resp.Body.Close(); resp.StatusCode != http.StatusOK {
				t.Errorf("a click is answered with %s", resp.Status)
			}
		})
	}
	clicks.Wait()
	v.post(action, values).want(http.StatusOK, "a new disk")
	if n := f.auditEntriesBy(v.name); n != 1 {
		t.Errorf("the node was paused %d times", n)
	}
}
