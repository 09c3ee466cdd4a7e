package console_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testpg"
)

func TestABrowserSignsInAndOutAndNoScriptSeesTheCookie(t *testing.T) {
	f := newFixture(t)
	b := f.tab(viewerRole, "/audit?action=token_created")
	b.await(`location.pathname + location.search == "/audit?action=token_created"`)
	if cookies := inTab(b, chromedp.Evaluate[string]("document.cookie")); cookies != "" {
		t.Errorf("a script can read %s", cookies)
	}
	b.click(".account button")
	b.open("/audit")
	b.await(`location.pathname == "/sign-in"`)
	b.look("sign-in")
}

func TestTheCookieHidesTheTokenAndIsOfNoUseWithTheAPI(t *testing.T) {
	f := newFixture(t)
	_, token := f.newToken(adminRole)
	v := newVisitor(t, f.suild).stayPut()
	answer := v.post("/sign-in", url.Values{"token": {"\uFEFF " + token + "\r\n"}}).want(http.StatusSeeOther).response
	cookie := answer.Cookies()[0]
	if !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %v", cookie)
	}
	page := v.get("/audit").want(http.StatusOK)
	decoded := must(base64.RawURLEncoding.DecodeString(cookie.Value))(t)
	if sent := fmt.Sprint(answer.Header, string(decoded), page.response.Header, page.html); strings.Contains(sent, token) {
		t.Errorf("the token is in %s", sent)
	}

	for _, authorization := range []string{"", "Bearer " + cookie.Value} {
		call := v.request(http.MethodPost, "/suil.v1.TokenService/GetCaller", nil)
		call.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {authorization}}
		v.do(call).want(http.StatusUnauthorized)
	}
}

func TestOnlyAPostedTokenSignsIn(t *testing.T) {
	f := newFixture(t)
	v := newVisitor(t, f.suild)
	for token, want := range map[string]int{
		"": http.StatusBadRequest, "two words": http.StatusBadRequest, "é": http.StatusBadRequest,
		strings.Repeat("x", 100_000): http.StatusBadRequest, "suil_unknown": http.StatusUnauthorized,
	} {
		v.post("/sign-in", url.Values{"token": {token}}).want(want, "Sign in")
	}
	v.post("/sign-in?token="+f.adminToken, url.Values{}).want(http.StatusBadRequest)
	req := v.request(http.MethodGet, "/audit", nil)
	req.AddCookie(&http.Cookie{Name: "__Host-suil", Value: f.adminToken})
	if got := v.do(req).path; got != "/sign-in?next=%2Faudit" {
		t.Errorf("a visitor without a sign-in got to %s", got)
	}
}

func TestSigningInLeadsOnlyToTheConsole(t *testing.T) {
	f := newFixture(t)
	v := newVisitor(t, f.suild).stayPut()
	for next, want := range map[string]string{
		"/runs?mode=plan": "/runs?mode=plan",
		"":                "/", "https://localhost/": "/", "//localhost": "/", `/\localhost`: "/", "/\t/localhost": "/", "javascript:1": "/",
	} {
		if got := v.post("/sign-in", url.Values{"token": {f.adminToken}, "next": {next}}).response.Header.Get("Location"); got != want {
			t.Errorf("next=%q leads to %q, want %q", next, got, want)
		}
	}
}

func TestASignInEndsWithItsToken(t *testing.T) {
	f := newFixture(t)
	tokens := suilv1.NewTokenServiceClient(f.conn)
	v := f.visitor(viewerRole)
	v.get("/audit").want(http.StatusOK)
	must(tokens.RevokeToken(f.admin, &suilv1.RevokeTokenRequest{Name: v.name}))(t)
	v.get("/audit").want(http.StatusUnauthorized, "Sign in", "was revoked").lacks("Who did what")

	brief := must(tokens.CreateToken(f.admin, &suilv1.CreateTokenRequest{Name: v.name, Role: viewerRole, Lifetime: durationpb.New(time.Hour)}))(t)
	cookie := v.stayPut().post("/sign-in", url.Values{"token": {brief.GetSecret()}}).response.Cookies()[0]
	if cookie.MaxAge <= 0 || cookie.MaxAge > 3601 {
		t.Errorf("the cookie of a token for one hour lasts %d s", cookie.MaxAge)
	}
}

func TestServersOnOneStoreShareASignInAndItsEnd(t *testing.T) {
	f := newFixture(t)
	flags := []string{"--store", testpg.Start(t).Database(t), "--store-key", filepath.Join(t.TempDir(), "store.key")}
	first := must(startSuild(t.TempDir(), flags...))(t)
	t.Cleanup(first.stop)
	second := must(startSuild(t.TempDir(), flags...))(t)
	t.Cleanup(second.stop)

	v := newVisitor(t, first)
	v.post("/sign-in", url.Values{"token": {first.adminToken}}).want(http.StatusOK, "No nodes yet")
	v.origin = second.URL
	v.get("/environments").want(http.StatusOK, "No environments", "--policy")

	stranger := newVisitor(t, f.suild)
	stranger.client.Jar = v.client.Jar
	stranger.get("/environments").want(http.StatusOK, "Sign in").lacks("staging")

	copied, elsewhere := newVisitor(t, first), newVisitor(t, first)
	origin := must(url.Parse(first.URL))(t)
	copied.client.Jar.SetCookies(origin, v.client.Jar.Cookies(origin))
	copied.get("/environments").want(http.StatusOK, "No environments")
	elsewhere.post("/sign-in", url.Values{"token": {first.adminToken}})
	v.post("/sign-out", url.Values{})
	copied.get("/environments").want(http.StatusUnauthorized, "The sign-in has ended")
	elsewhere.get("/environments").want(http.StatusOK, "No environments")
}

func TestRequestsFromAnotherOriginAreRefused(t *testing.T) {
	f := newFixture(t)
	v := f.visitor(viewerRole)
	for _, c := range []struct {
		method, path string
		header       http.Header
		want         int
	}{
		{"POST", "/sign-out", http.Header{"Origin": {"https://localhost"}}, 403},
		{"POST", "/sign-out", http.Header{"Origin": {"null"}}, 403},
		{"POST", "/sign-in", http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Dest": {"document"}}, 403},
		{"POST", "/runs/latest/cancel", http.Header{"Sec-Fetch-Site": {"same-site"}, "Sec-Fetch-Dest": {"document"}}, 403},
		{"GET", "/audit", http.Header{"Sec-Fetch-Site": {"same-site"}, "Sec-Fetch-Dest": {"iframe"}}, 403},
		{"GET", "/audit", http.Header{"Origin": {"https://127.0.0.1:1"}}, 403},
		{"GET", "/audit", http.Header{"Origin": {f.URL}}, 200},
		{"GET", "/audit", http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Dest": {"document"}}, 200}, // a link
		{"GET", "/no/such/page", http.Header{}, 404},
		{"GET", "/runs/%ff", http.Header{}, 404},
	} {
		req := v.request(c.method, c.path, nil)
		req.Header = c.header
		resp := v.do(req).response
		if resp.StatusCode != c.want {
			t.Errorf("%s %s with %v answers %d, want %d", c.method, c.path, c.header, resp.StatusCode, c.want)
		}
		if policy := resp.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", c.path, policy)
		}
	}
}
