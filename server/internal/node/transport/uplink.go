package transport

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// An uplink measures its rate every reviewEvery. One that has sent less than leastSample goes on, up to longestSample.
	reviewEvery   = time.Second
	leastSample   = 16 * chunkSize
	longestSample = 5 * time.Second
	// quickUpload is how long uploads may take before some are held back.
	quickUpload = 3 * time.Second
	// fewestSenders keeps the link busy while one node stores a piece.
	fewestSenders = 2
	// restingReviews is how long a width is kept, once a smaller one has cost throughput.
	restingReviews = 8
	unlimited      = math.MaxInt
)

// An uplink is the server's way out, which all uploads share. They all send at once, unless
// that is slow and the link is the limit. The oldest then go first, so that some nodes finish
// rather than all crawl. The zero value is ready to use.
type uplink struct {
	mu sync.Mutex
	// uploads are oldest first. The first width of them may send.
	uploads []*upload
	pace    pace
	// sent counts the bytes since the current sample began.
	sent  int
	began time.Time
	// settling says that the width has just changed, so buffers are filling or draining.
	settling   bool
	sentSlowly int64
	reviews    *time.Timer
}

// An upload is one node's place on an uplink.
type upload struct {
	link *uplink
	size int
	// wake is signalled when its turn may have come.
	wake chan struct{}
}

// join adds an upload of so many bytes, which must later leave.
func (l *uplink) join(size int) *upload {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.uploads) == 0 {
		l.pace, l.settling = pace{width: unlimited}, true
		l.reviews = time.AfterFunc(reviewEvery, l.review)
	}
	u := &upload{link: l, size: size, wake: make(chan struct{}, 1)}
	l.uploads = append(l.uploads, u)
	return u
}

func (l *uplink) review() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.uploads) == 0 {
		return
	}
	l.reviews.Reset(reviewEvery)
	if l.settling {
		l.settling, l.sent, l.began = false, 0, time.Now()
		return
	}
	took := time.Since(l.began)
	if l.sent < leastSample && took < longestSample {
		return
	}
	senders := l.senders()
	now := sample{senders: len(senders), rate: float64(l.sent) / took.Seconds()}
	for _, u := range senders {
		now.size = max(now.size, u.size)
	}
	l.pace.adjust(now, len(l.uploads))
	l.settling, l.sent, l.began = len(l.senders()) != len(senders), 0, time.Now()
	l.wakeSenders()
}

func (l *uplink) senders() []*upload { return l.uploads[:min(len(l.uploads), l.pace.width)] }

func (l *uplink) wakeSenders() {
	for _, u := range l.senders() {
		select {
		case u.wake <- struct{}{}:
		default:
		}
	}
}

// crawled returns how many bytes have been sent while uploads were slow.
func (l *uplink) crawled() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sentSlowly
}

// awaitTurn waits until the upload may send, or ctx is done.
func (u *upload) awaitTurn(ctx context.Context) {
	for !u.maySend() {
		select {
		case <-u.wake:
		case <-ctx.Done():
			return
		}
	}
}

func (u *upload) maySend() bool {
	u.link.mu.Lock()
	defer u.link.mu.Unlock()
	return slices.Contains(u.link.senders(), u)
}

// hasSent counts bytes towards the link's rate.
func (u *upload) hasSent(bytes int) {
	l := u.link
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent += bytes
	if l.pace.width != unlimited {
		l.sentSlowly += int64(bytes)
	}
}

func (u *upload) leave() {
	l := u.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.uploads = slices.DeleteFunc(l.uploads, func(other *upload) bool { return other == u }); len(l.uploads) == 0 {
		l.reviews.Stop()
	}
	l.wakeSenders()
}

// A sample is how fast some uploads were together.
type sample struct {
	senders int
	// rate is in bytes a second, and size that of the largest upload.
	rate float64
	size int
}

// fit returns how many such uploads could share the sample's rate, and still be quick.
func (s sample) fit() int {
	return max(fewestSenders, int(s.rate*quickUpload.Seconds())/s.size)
}

// pace finds how many uploads should send at once. Slow uploads may share one thin link, or each have
// their own. Only a trial tells which: in the first case, fewer of them send as much as all did.
type pace struct {
	width   int
	last    sample
	resting int
}

func (p *pace) adjust(now sample, uploads int) {
	fewer, more := p.last, now
	if fewer.senders > more.senders {
		fewer, more = more, fewer
	}
	morePays := 0 < fewer.senders && fewer.senders < more.senders && more.rate > 1.25*fewer.rate
	p.last = now

	switch fit := now.fit(); {
	case uploads <= fit:
		p.width = unlimited
	case now.senders <= fit, now.rate == 0: // A few slow nodes must not keep the others waiting.
		p.width = max(2*now.senders, fit)
	case morePays:
		p.width, p.resting = 2*now.senders, restingReviews
	case p.resting > 0:
		p.resting--
	default:
		p.width = max(now.senders/2, fit)
	}
}
