package stdio

import (
	"context"
	"io"
	"net"
	"sync"
	"time"
)

const (
	// deadAfter is how long the other end may be silent before the link is closed.
	deadAfter = 20 * time.Second
	// silentAfter is how long it may be silent before [Link.AwaitPeer] waits. It is less than
	// what is left of a server's lease on a job, when that server freezes.
	silentAfter = 8 * time.Second
	// catchUp is the time that an end gets, after a silence, to say that the work must stop.
	catchUp = time.Second
)

// A Link is a connection over two streams. It ends when either of them does, or when the other
// end falls silent. Its deadlines and its Close take effect at once, even if the streams are stuck.
type Link struct {
	net.Conn

	mu      sync.Mutex
	heard   time.Time // when bytes last arrived
	resumed time.Time // when they last arrived after a silence
	guarded bool
	dead    *time.Timer
}

// Conn joins two streams into a link. Closing it closes w.
func Conn(r io.Reader, w io.WriteCloser) *Link {
	near, far := net.Pipe()
	l := &Link{Conn: near, heard: time.Now(), dead: time.AfterFunc(deadAfter, func() { far.Close() })}
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, noticingReader{r, l}) // The user of the link sees any failure as its end.
	}()
	go func() {
		defer far.Close()
		defer w.Close()
		_, _ = io.Copy(w, far)
	}()
	return l
}

// noticingReader tells a link when bytes arrive.
type noticingReader struct {
	from io.Reader
	link *Link
}

func (r noticingReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if l := r.link; n > 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		now := time.Now()
		if now.Sub(l.heard) >= silentAfter {
			l.resumed = now
		}
		l.heard = now
		l.resetTimer()
	}
	return n, err
}

// SetGuarded says whether a guarded change awaits its verdict. Such a change may cut the link
// until the guard undoes it, so meanwhile only gRPC's longer [PingTimeout] applies.
func (l *Link) SetGuarded(guarded bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.guarded = guarded
	l.resetTimer()
}

func (l *Link) resetTimer() {
	if l.guarded {
		l.dead.Stop()
	} else {
		l.dead.Reset(deadAfter - time.Since(l.heard))
	}
}

// AwaitPeer waits while the other end is silent, or until ctx is done.
func (l *Link) AwaitPeer(ctx context.Context) {
	for ctx.Err() == nil && !l.peerIsPresent() {
		time.Sleep(100 * time.Millisecond)
	}
}

func (l *Link) peerIsPresent() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.heard) < silentAfter && time.Since(l.resumed) >= catchUp
}
