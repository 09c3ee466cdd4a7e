package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

const (
	requestTimeout = 15 * time.Second
	// maxResponse is how much of a response is read, so that its connection can be used again.
	maxResponse = 64 << 10
	// maxRetryAfter keeps one mistaken answer from holding up the events for days.
	maxRetryAfter = time.Hour
)

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport: transport,
		Timeout:   requestTimeout,
		// A redirect would send the event to a place that the operator did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func encode(event *suilv1.FleetEvent) ([]byte, error) {
	data, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(event)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Type      string          `json:"type"`
		Timestamp time.Time       `json:"timestamp"`
		Data      json.RawMessage `json:"data"`
	}{event.GetType(), event.GetTime().AsTime(), data})
}

// post sends an event once.
func (s *Sender) post(ctx context.Context, to Receiver, event *suilv1.FleetEvent) error {
	body, err := encode(event)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.url, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "suild")
	s.options.Signer.sign(request.Header, event.GetId(), time.Now(), body)

	response, err := s.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxResponse) // Only the status matters.
	if response.StatusCode/100 != 2 {
		return refusalError{status: response.StatusCode, wait: retryAfter(response.Header.Get("Retry-After"))}
	}
	return nil
}

// refusalError is an answer other than 2xx.
type refusalError struct {
	status int
	wait   time.Duration // how long the receiver asks to be left alone
}

func (e refusalError) Error() string { return fmt.Sprintf("it answered with status %d", e.status) }

// retryAfter reads a Retry-After header, which has seconds or a date. Anything else asks for no wait.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(time.Until(at), maxRetryAfter)
	}
	return 0
}

// withoutURL removes the URL, which may hold a token, from an error of net/http.
func withoutURL(err error) error {
	if named, ok := errors.AsType[*url.Error](err); ok {
		return named.Err
	}
	return err
}
