package console_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// browser is the Chromium that the tests share.
var browser = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.IgnoreCertErrors, // The server's own CA is in no browser.
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	stopAtExit(stop)
	ctx, _ := chromedp.NewContext(allocator)
	return ctx, chromedp.Do(ctx)
})

// A tab is a page in Chromium, with cookies of its own. The test fails if its script
// throws, or if it breaks the content security policy.
type tab struct {
	*testing.T
	ctx    context.Context
	origin string
}

func newTab(t *testing.T, origin string) *tab {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not installed")
	}
	ctx, closeTab := chromedp.NewContext(must(browser())(t), chromedp.WithNewBrowserContext())
	b := &tab{T: t, ctx: ctx, origin: origin}
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Source == "security" && m.Type == "error" {
				t.Errorf("Chromium says: %v", m)
			}
		}
	})
	t.Cleanup(reading.Wait)
	t.Cleanup(closeTab)
	return b
}

// tab signs in with a new token, and opens a page.
func (f *fixture) tab(role suilv1.AccessRole, path string) *tab {
	f.Helper()
	b := newTab(f.T, f.URL)
	_, token := f.newToken(role)
	b.open(path)
	b.do(chromedp.SetValue(chromedp.CSS("[name=token]"), token))
	b.click("main button")
	return b
}

func inTab[T any](b *tab, action chromedp.Action[T]) T {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	return must(chromedp.Run(ctx, action))(b)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	inTab(b, chromedp.Steps(steps...))
}

func (b *tab) open(path string) {
	b.Helper()
	b.load(chromedp.Navigate(b.origin + path))
}

// load does something that leads to another page, and waits for that.
func (b *tab) load(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if resp := must(chromedp.RunResponse(ctx, steps...))(b); resp.Status == http.StatusInternalServerError {
		b.Fatalf("%s answers %d", resp.URL, resp.Status)
	}
}

// click clicks a link or a button that leads to another page.
func (b *tab) click(selector string) {
	b.Helper()
	b.load(chromedp.Click(chromedp.CSS(selector)))
}

// await waits until a JavaScript expression is true.
func (b *tab) await(expression string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		// It fails while the page is being replaced.
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")")); holds {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting for %s: %s", expression, inTab(b, chromedp.Evaluate[string]("document.body.innerText")))
		}
	}
}

func (b *tab) awaitText(text string) {
	b.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// look checks that the page fits a phone. If SUIL_SCREENSHOTS names a folder, it saves pictures there.
func (b *tab) look(name string) {
	b.Helper()
	save := func(variant, scheme string) {
		if dir := os.Getenv("SUIL_SCREENSHOTS"); dir != "" {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))(b)
			if err := os.WriteFile(filepath.Join(dir, name+"-"+variant+".png"), inTab(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.do(chromedp.EmulateViewport(375, 700))
	if width := inTab(b, chromedp.Evaluate[int]("document.documentElement.scrollWidth")); width > 375 {
		b.Errorf("%s is %d pixels wide on a phone", name, width)
	}
	save("phone", "light")
	b.do(chromedp.EmulateViewport(1280, 800))
	save("dark", "dark")
	save("light", "light")
}
