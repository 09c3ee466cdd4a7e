package stdio

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// withLink runs a test on a fake clock. Closed is closed when the link has ended.
func withLink(t *testing.T, test func(t *testing.T, link *Link, speak func(), closed <-chan struct{})) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		in, peer := io.Pipe()
		_, out := io.Pipe()
		link, closed := Conn(in, out), make(chan struct{})
		defer peer.Close()
		go func() {
			defer close(closed)
			_, _ = io.Copy(io.Discard, link)
		}()
		test(t, link, func() { _, _ = peer.Write([]byte("ping")) }, closed)
	})
}

func TestASilentLinkEndsUnlessAChangeIsGuarded(t *testing.T) {
	withLink(t, func(t *testing.T, link *Link, speak func(), closed <-chan struct{}) {
		t.Helper()
		for range 10 {
			time.Sleep(PingAfter)
			speak()
		}
		link.SetGuarded(true)
		time.Sleep(PingTimeout)
		speak()
		synctest.Wait()
		link.SetGuarded(false)
		start := time.Now()
		<-closed
		if got := time.Since(start); got != deadAfter {
			t.Errorf("the link ended %v after its last bytes", got)
		}
	})
}

func TestWorkWaitsWhileThePeerIsSilent(t *testing.T) {
	withLink(t, func(t *testing.T, link *Link, speak func(), _ <-chan struct{}) {
		t.Helper()
		start := time.Now()
		if link.AwaitPeer(t.Context()); time.Since(start) > 0 {
			t.Error("it waited for a peer that is there")
		}
		const away = 15 * time.Second
		time.AfterFunc(away, speak)
		time.Sleep(silentAfter)
		if link.AwaitPeer(t.Context()); time.Since(start) < away+catchUp {
			t.Errorf("it went on after %v", time.Since(start))
		}
	})
}
