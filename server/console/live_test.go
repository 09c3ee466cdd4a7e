package console_test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

// A cable carries connections to a server, until it is pulled.
type cable struct {
	url string

	mu sync.Mutex
	// plugged ends when it is pulled.
	plugged context.Context
	unplug  context.CancelFunc
}

func newCable(t *testing.T, url string) *cable {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	c := &cable{url: "https://" + listener.Addr().String()}
	c.plug()
	t.Cleanup(func() {
		listener.Close()
		c.pull()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go c.carry(conn, strings.TrimPrefix(url, "https://"))
		}
	}()
	return c
}

func (c *cable) carry(conn net.Conn, address string) {
	defer conn.Close()
	c.mu.Lock()
	plugged := c.plugged
	c.mu.Unlock()
	server, err := new(net.Dialer).DialContext(plugged, "tcp", address)
	if err != nil {
		return
	}
	context.AfterFunc(plugged, func() { server.Close() })
	go func() { _, _ = io.Copy(server, conn) }()
	_, _ = io.Copy(conn, server)
}

func (c *cable) plug() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plugged, c.unplug = context.WithCancel(context.Background())
}

func (c *cable) pull() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unplug()
}

func TestALiveRunResumesAfterADroppedConnectionAndLeavesTheUserAlone(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "live1", "live2", "live3")
	f.writeOn("live1", "broken", "the disk is full\n")
	releaseSecond, releaseThird := f.hold("live2"), f.hold("live3")
	id := f.startInWaves("live1", "live2", "live3")

	wire := newCable(t, f.URL)
	b := newTab(t, wire.url)
	_, token := f.newToken(viewerRole)
	b.open("/runs/" + id)
	b.do(chromedp.SetValue(chromedp.CSS("[name=token]"), token))
	b.click("main button")
	awaitCell := func(node, state string) {
		b.await(`document.querySelector("#cell-` + node + ` small")?.innerText === "` + state + `"`)
	}
	awaitCell("live2", "running")
	b.await(`document.querySelector("#failures").innerText.includes("the disk is full")`)
	b.look("run")

	// The user folds the failure away, and leaves the focus on it.
	b.do(chromedp.Click(chromedp.CSS("#failures summary")))
	b.await(`(window.mine = document.activeElement).matches("#failures details:not([open]) > summary")`)
	const undisturbed = `window.mine === document.activeElement && window.mine.isConnected && !window.mine.parentElement.open`

	wire.pull()
	b.awaitText("The connection was lost")
	releaseSecond()
	direct := f.visitor(viewerRole)
	f.await("the third node runs", func() bool { return strings.Contains(direct.get("/runs/"+id).text, "live3 running") })
	awaitCell("live2", "running")

	wire.plug()
	awaitCell("live2", "changed")
	awaitCell("live3", "running")
	b.await(`!document.body.innerText.includes("The connection was lost")`)
	b.await(undisturbed)

	releaseThird()
	b.await(`document.title.includes("failed") && !document.getElementById("live").dataset.src`)
	awaitCell("live3", "changed")
	b.await(undisturbed)
}
