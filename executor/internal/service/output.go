package service

import (
	"bytes"
	"slices"
	"sync"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	// maxStreamed is how much of an operation's output is sent as it comes.
	maxStreamed = 1 << 20
	// maxTail is how much of the end is sent after that.
	maxTail = 16 << 10
)

// output sends what an operation prints. Writing never waits for the server, so
// a dead link cannot stall an operation. Output is cut only between lines, since
// the server could not recognise half a secret.
type output struct {
	mu      sync.Mutex
	unsent  []byte
	sent    int
	cut     bool
	wake    chan struct{}
	drained chan struct{}
}

func newOutput(stream executorv1.ExecutorService_ApplyServer) *output {
	o := &output{wake: make(chan struct{}, 1), drained: make(chan struct{})}
	send := func(text []byte) {
		if len(text) > 0 {
			// If the server is gone, sending the result will say so.
			_ = stream.Send(&executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Output{Output: text}})
		}
	}
	go func() {
		defer close(o.drained)
		for range o.wake {
			send(o.lines())
		}
		send(o.rest())
	}()
	return o
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unsent = append(o.unsent, p...)
	if o.cut = o.cut || o.sent+len(o.unsent) > maxStreamed; o.cut && len(o.unsent) > maxTail {
		o.unsent = slices.Delete(o.unsent, 0, len(o.unsent)-maxTail)
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
	return len(p), nil
}

// lines takes the whole lines that are ready to send.
func (o *output) lines() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cut {
		return nil
	}
	n := bytes.LastIndexByte(o.unsent, '\n') + 1
	lines := o.unsent[:n]
	o.unsent, o.sent = o.unsent[n:], o.sent+n
	return lines
}

// rest takes what is left when the operation has ended.
func (o *output) rest() []byte {
	if !o.cut {
		return o.unsent
	}
	_, tail, _ := bytes.Cut(o.unsent, []byte("\n"))
	return append([]byte("[output left out]\n"), tail...)
}

// close returns when all is sent. Nothing may be written after it.
func (o *output) close() {
	close(o.wake)
	<-o.drained
}
