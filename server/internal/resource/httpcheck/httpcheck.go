// Package httpcheck asks for a URL as a node would. HTTP and TLS happen here, but every
// connection, every name and every trusted certificate is the node's: nothing in this
// package opens a socket, or reads the server's own proxy settings or roots.
package httpcheck

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	// maxBody is how much of a body is searched.
	maxBody = 1 << 20
	// maxShown is how much of a body is shown, and showingTime how long it is awaited only for that.
	maxShown    = 4 << 10
	showingTime = time.Second
)

// Node is the place that a check is made from.
type Node interface {
	// Dial connects to a host and port. The connection ends with the context.
	Dial(ctx context.Context, address string) (net.Conn, error)
	// ReadFile returns a file of at most limit bytes, or an error that matches fs.ErrNotExist if there is none.
	ReadFile(ctx context.Context, path string, limit int64) ([]byte, error)
}

// Check is a GET request, and what its answer must be.
type Check struct {
	URL *url.URL
	// Headers are sent with the request. Host is also the name that the certificate must have.
	Headers http.Header
	Status  Statuses
	// Contains, if not empty, must be in the body.
	Contains string
	// CA is the node's file of the only authorities to trust. Empty means the node's usual ones.
	CA string
	// Unverified accepts any certificate.
	Unverified bool
	Timeout    time.Duration
}

// plainError is a failure whose text holds nothing of the request, and at most a number from the node.
type plainError string

func (e plainError) Error() string { return string(e) }

// QuotesNothing reports whether an error of [Check.Run] may be shown even if the request holds a secret.
func QuotesNothing(err error) bool { return errors.As(err, new(plainError)) }

// Run tries the request until it gets the right answer, or the timeout passes. If it
// fails, it returns the last error, and the first lines of the body that came with that.
func (c *Check) Run(ctx context.Context, node Node) (shown []byte, failure error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		body, err := c.attempt(ctx, node)
		switch {
		case err == nil:
			return nil, nil
		case !isOver(ctx), QuotesNothing(err) && failure == nil:
			shown, failure = firstLines(body), err
		case failure == nil: // An attempt that the deadline cut short says less than the one before.
			failure = plainError("no answer")
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return shown, fmt.Errorf("still failing after %v: %w", c.Timeout, failure)
		}
	}
}

// isOver also goes by the clock, since the node can act on a deadline before the context does.
func isOver(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(deadline)
}

// attempt returns as much of the body as it has read, and why the answer is wrong.
func (c *Check) attempt(ctx context.Context, node Node) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	resp, err := newClient(c, node).get(ctx)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if !c.Status.has(resp.StatusCode) {
		defer time.AfterFunc(showingTime, cancel).Stop()
		body, err := io.ReadAll(io.LimitReader(resp.Body, maxShown+1))
		if err != nil {
			body = wholeLines(body)
		}
		return body, plainError(fmt.Sprintf("the status is %d, not %s", resp.StatusCode, c.Status))
	}
	return search(resp.Body, c.Contains)
}

// search reads no further than the text, so that a body need not end.
func search(r io.Reader, text string) (body []byte, _ error) {
	r, wanted := io.LimitReader(r, maxBody), []byte(text)
	var err error
	for from, piece := 0, make([]byte, 32<<10); !bytes.Contains(body[from:], wanted); {
		switch {
		case len(body) == maxBody:
			return body, plainError("the first 1 MiB of the body lacks the text of contains")
		case errors.Is(err, io.EOF):
			return body, plainError("the body lacks the text of contains")
		case err != nil:
			return wholeLines(body), plainError("the body breaks off or stalls before the text of contains")
		}
		var n int
		n, err = r.Read(piece)
		from, body = max(0, len(body)-len(wanted)), append(body, piece[:n]...)
	}
	return body, nil
}

func firstLines(body []byte) []byte {
	if len(body) <= maxShown {
		return body
	}
	return append(wholeLines(body[:maxShown]), "[the rest of the body is left out]\n"...)
}

// wholeLines drops a line that was cut short, since half of a secret could not be recognised.
func wholeLines(text []byte) []byte { return text[:bytes.LastIndexByte(text, '\n')+1] }
