package execclient

import (
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// slowAfter is how long a probe may take before it counts as slow.
const slowAfter = 2 * time.Second

// SlowFunc is told of a probe that is taking time, on any goroutine. The function that it
// returns is called when the wait is over, and before Observe returns. That gets the time
// which the node took, or zero if the node was quick and only its answer was late.
type SlowFunc func(*executorv1.Probe) (ended func(took time.Duration))

// stopwatch times the wait for one answer. A nil one does nothing.
type stopwatch struct {
	started time.Time
	timer   *time.Timer
	// announce calls the SlowFunc, once, and ended then holds what that returned.
	announce func()
	ended    chan func(time.Duration)
}

func (f SlowFunc) watch(probe *executorv1.Probe) *stopwatch {
	if f == nil {
		return nil
	}
	w := &stopwatch{started: time.Now(), ended: make(chan func(time.Duration), 1)}
	w.announce = func() { w.ended <- f(probe) }
	w.timer = time.AfterFunc(slowAfter, w.announce)
	return w
}

// stop takes the answer, or nil if none came.
func (w *stopwatch) stop(answer *executorv1.CollectResponse) {
	if w == nil {
		return
	}
	took := time.Duration(answer.GetMilliseconds()) * time.Millisecond
	if answer == nil {
		took = time.Since(w.started)
	}
	if took < slowAfter {
		took = 0
	}
	if w.timer.Stop() {
		if took == 0 {
			return
		}
		w.announce() // The node began while the answer before was still on its way.
	}
	(<-w.ended)(took)
}
