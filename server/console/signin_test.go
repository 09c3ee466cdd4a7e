package console_test

import (
	"testing"

	"github.com/chromedp/chromedp"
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
