package daemon_test

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/emptypb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/serve/ca"
)

func newHTTPFixture(t *testing.T, nodes int) *fixture {
	t.Helper()
	b := newFixture(t, nodes)
	b.config.HTTP = "127.0.0.1:0"
	return b
}

// web is a client of the HTTP listener.
type web struct {
	*fixture
	transport *http.Transport
	secret    string
}

func (b *fixture) web(secret string, http2 bool) web {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(b.stateFile(ca.CertificateFile))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: http2}
	b.Cleanup(transport.CloseIdleConnections)
	return web{b, transport, secret}
}

func (w web) url(path string) string { return "https://" + w.daemon.HTTPAddr() + path }

func (w web) Do(req *http.Request) (*http.Response, error) {
	if w.secret != "" {
		req.Header.Set("Authorization", "Bearer "+w.secret)
	}
	return w.transport.RoundTrip(req)
}

// want makes a request, and checks that the answer has a status and contains each text. Spaces do not count.
func (w web) want(req *http.Request, code int, texts ...string) {
	w.Helper()
	resp, err := w.Do(req)
	w.check(err)
	defer resp.Body.Close()
	body := string(must(io.ReadAll(resp.Body))(w))
	for _, text := range append(texts, "") {
		if resp.StatusCode != code || !strings.Contains(strings.ReplaceAll(body, " ", ""), strings.ReplaceAll(text, " ", "")) {
			w.Errorf("%s answers %d %.500s, want %d with %s", req.URL.Path, resp.StatusCode, body, code, text)
			return
		}
	}
}

func (w web) get(path string) *http.Request {
	return must(http.NewRequestWithContext(w.Context(), http.MethodGet, w.url(path), nil))(w)
}

func (w web) post(method, body string) *http.Request {
	req := must(http.NewRequestWithContext(w.Context(), http.MethodPost, w.url("/suil.v1."+method), strings.NewReader(body)))(w)
	req.Header.Set("Content-Type", "application/json")
	return req
}

func TestHTTPAnswersJSONWithTheSameTokensAndErrors(t *testing.T) {
	b := newHTTPFixture(t, 1).start()
	vic := must(b.CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: "vic", Role: suilv1.AccessRole_ACCESS_ROLE_VIEWER}))(t)
	for _, http2 := range []bool{false, true} {
		nobody, viewer, admin := b.web("", http2), b.web(vic.GetSecret(), http2), b.web(b.adminSecret(), http2)
		for _, body := range []string{"{}", "", "\uFEFF{\"page_size\": 5}\r\n"} {
			viewer.want(viewer.post("NodeService/ListNodes", body), http.StatusOK, `"name": "n1"`)
		}
		nobody.want(nobody.get("/healthz"), http.StatusOK, "ok")
		nobody.want(nobody.get("/readyz"), http.StatusOK, "ok")
		nobody.want(nobody.get("/"), http.StatusSeeOther)
		nobody.want(nobody.post("NodeService/ListNodes", "not JSON"), http.StatusUnauthorized, `"code": "unauthenticated"`)
		viewer.want(viewer.post("TokenService/ListTokens", "{}"), http.StatusForbidden, "needs the role admin")
		viewer.want(viewer.post("HistoryService/GetReport", `{"showSensitive": true}`), http.StatusForbidden, "needs the role admin")
		viewer.want(viewer.post("SiteService/GetConfig", `{"node": "n11"}`), http.StatusNotFound, `"type": "suil.v1.ErrorHint"`, `did you mean`)
		viewer.want(viewer.post("NodeService/ListThings", "{}"), http.StatusNotImplemented, "ListThings")
		admin.want(admin.post("RunService/StartRun", `{"mode": "RUN_MODE_APPLY", "target": {"nodes": ["n2"]}}`), http.StatusBadRequest, `unknown field \"target\"`)
		viewer.want(viewer.post("RunService/WatchRun", "{}"), http.StatusUnsupportedMediaType, "application/connect+json")
		admin.want(admin.post("RunService/StartRun", `{"mode": `), http.StatusBadRequest, "invalid_argument")

		large := `{"revision": "` + strings.Repeat("a", 2<<20) + `"}`
		viewer.want(viewer.post("NodeService/ListNodes", large), http.StatusTooManyRequests, "resource_exhausted")
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		must(io.WriteString(zip, large))(t)
		b.check(zip.Close())
		req := viewer.post("NodeService/ListNodes", packed.String())
		req.Header.Set("Content-Encoding", "gzip")
		viewer.want(req, http.StatusTooManyRequests, "resource_exhausted")
	}
	if runs := must(b.ListRuns(b.ctx, &suilv1.ListRunsRequest{}))(t).GetRuns(); len(runs) > 0 {
		t.Errorf("a refused request started %v", runs)
	}

	old := b.web("", false)
	old.transport.TLSClientConfig.MaxVersion = tls.VersionTLS12
	if resp, err := old.Do(old.get("/healthz")); err == nil {
		resp.Body.Close()
		t.Error("TLS 1.2 was accepted")
	}
}

func TestHTTPServesEveryMethodAndNoneWithoutAToken(t *testing.T) {
	b := newHTTPFixture(t, 0).start()
	for _, method := range everyMethod() {
		if !strings.HasPrefix(method, "/suil.v1.") {
			continue
		}
		for secret, refused := range map[string]bool{"": true, b.adminSecret(): false} {
			// In gRPC-Web, calls of every kind begin alike.
			w := b.web(secret, false)
			stream := must(connect.NewClient[emptypb.Empty, emptypb.Empty](w, w.url(method), connect.WithGRPCWeb()).
				CallServerStream(t.Context(), connect.NewRequest(&emptypb.Empty{})))(t)
			for stream.Receive() {
				stream.Msg()
			}
			code := connect.CodeOf(stream.Err())
			if refused != (code == connect.CodeUnauthenticated) || code == connect.CodeUnimplemented || code == connect.CodeInternal {
				t.Errorf("%s answers %v; refused should be %v", method, stream.Err(), refused)
			}
		}
	}
}

func (w web) watch(run string) *connect.ServerStreamForClient[suilv1.WatchRunResponse] {
	w.Helper()
	client := connect.NewClient[suilv1.WatchRunRequest, suilv1.WatchRunResponse](w, w.url(suilv1.RunService_WatchRun_FullMethodName), connect.WithProtoJSON())
	stream := must(client.CallServerStream(w.Context(), connect.NewRequest(&suilv1.WatchRunRequest{RunId: run})))(w)
	if !stream.Receive() {
		w.Fatalf("the watch has no event: %v", stream.Err())
	}
	return stream
}

func TestHTTPStreamsBothWaysAndOutlastsTheRunsOfAStoppingServer(t *testing.T) {
	b := newHTTPFixture(t, 1)
	b.config.Site = ""
	admin := b.start().web(b.adminSecret(), false)

	push := connect.NewClient[suilv1.PushRevisionRequest, suilv1.PushRevisionResponse](
		admin, admin.url(suilv1.RevisionService_PushRevision_FullMethodName), connect.WithProtoJSON()).CallClientStream(t.Context())
	b.check(push.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Header{Header: &suilv1.PushHeader{}}}))
	for _, path := range []string{"data/common.yaml", "data/roles/app.yaml", "data/nodes/n1.yaml", "modules/app/module.yaml", "modules/app/main.star"} {
		b.check(push.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Chunk{Chunk: &suilv1.FileChunk{Path: path, Data: []byte(b.read(path))}}}))
	}
	if pushed := must(push.CloseAndReceive())(t).Msg.GetRevision().GetId(); pushed != b.current() {
		t.Fatalf("the push gave the revision %q", pushed)
	}

	release := b.hold("n1")
	id := b.begin(&suilv1.StartRunRequest{Mode: apply})
	vic := must(b.CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: "vic", Role: suilv1.AccessRole_ACCESS_ROLE_VIEWER}))(t)
	kept, revoked := admin.watch(id), b.web(vic.GetSecret(), true).watch(id)
	b.awaitWork("n1")
	must(b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: "vic"}))(t)

	b.stop()
	b.await("the server is not ready", func() bool {
		resp, err := admin.Do(admin.get("/readyz"))
		b.check(err)
		defer resp.Body.Close()
		return resp.StatusCode == http.StatusServiceUnavailable
	})
	admin.want(admin.get("/healthz"), http.StatusOK)
	release()

	var last *suilv1.Event
	for kept.Receive() {
		last = kept.Msg().GetEvent()
	}
	if kept.Err() != nil || last.GetRunFinished() == nil {
		t.Errorf("the watch ended with %v after %v", kept.Err(), last)
	}
	for revoked.Receive() {
		if revoked.Msg().GetEvent().GetRunFinished() != nil {
			t.Error("a revoked token saw the run end")
		}
	}
	if connect.CodeOf(revoked.Err()) != connect.CodeUnauthenticated {
		t.Errorf("a revoked token's watch ended with %v", revoked.Err())
	}
	b.wait()
	b.wantMotd("first")
}
