package transport

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const (
	megabyte   = 1 << 20
	uploadSize = 80 * chunkSize
)

// A wire carries one chunk at a time, in the order of their arrival.
type wire struct {
	bytesPerSecond int
	mu             sync.Mutex
	free           time.Time
}

func (w *wire) carry() {
	w.mu.Lock()
	w.free = time.Now().Add(max(time.Until(w.free), 0) + time.Second*chunkSize/time.Duration(w.bytesPerSecond))
	arrival := w.free
	w.mu.Unlock()
	time.Sleep(time.Until(arrival))
}

// uploadOver makes an upload over each wire, one every interval, and returns when each ended, soonest first.
func uploadOver(t *testing.T, interval time.Duration, wires ...*wire) []time.Duration {
	t.Helper()
	var link uplink
	var all sync.WaitGroup
	start, ended := time.Now(), make([]time.Duration, len(wires))
	for i, w := range wires {
		u := link.join(uploadSize)
		all.Go(func() {
			defer u.leave()
			for range uploadSize / chunkSize {
				u.awaitTurn(t.Context())
				w.carry()
				u.hasSent(chunkSize)
			}
			ended[i] = time.Since(start)
		})
		time.Sleep(interval)
	}
	all.Wait()
	slices.Sort(ended)
	return ended
}

func separate(count, bytesPerSecond int) (wires []*wire) {
	for range count {
		wires = append(wires, &wire{bytesPerSecond: bytesPerSecond})
	}
	return wires
}

func TestOnOneThinLinkSomeUploadsFinishEarlyAndTheLastNoLater(t *testing.T) {
	for _, rate := range []int{megabyte / 8, 5 * megabyte / 2} {
		synctest.Test(t, func(t *testing.T) {
			ended := uploadOver(t, 0, slices.Repeat(separate(1, rate), 50)...)
			needed := 50 * time.Second * uploadSize / time.Duration(rate)
			if ended[0] > needed/5 || ended[24] > needed*3/5 || ended[49] > needed*101/100 {
				t.Errorf("the bytes need %s; the first upload ended after %s, half after %s and all after %s", needed, ended[0], ended[24], ended[49])
			}
		})
	}
}

func TestUploadsOnThinLinksOfTheirOwnGoSideBySide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := uploadOver(t, 0, separate(50, megabyte/8)...)
		if alone := 20 * time.Second; ended[49] > alone*12/10 {
			t.Errorf("each needs %s, and the last ended after %s", alone, ended[49])
		}
	})
}

func TestQuickUploadsAreNeverHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := uploadOver(t, 0, separate(50, megabyte)...)
		if alone := 2500 * time.Millisecond; ended[49] != alone {
			t.Errorf("each needs %s, and the last ended after %s", alone, ended[49])
		}
	})
}

func TestAFewSlowNodesDoNotKeepTheOthersWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := uploadOver(t, time.Second, append(separate(6, megabyte/64), separate(20, 50*megabyte)...)...)
		if lastStart := 25 * time.Second; ended[19] > lastStart+3*longestSample {
			t.Errorf("the slow uploads need 160s; the last quick one began after %s, and ended after %s", lastStart, ended[19])
		}
	})
}
