package progress

import (
	"sync"
	"time"

	"suil.dev/suil/cli/internal/console"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// maxFrameRows leaves what was printed before the frame in sight on a tall screen.
const maxFrameRows = 40

// Options say how to show a run.
type Options struct {
	// JSON prints each event as a line of JSON, and nothing else.
	JSON bool
	// Silent prints nothing on standard output, for a caller that shows the State in its own way.
	Silent bool
	// Plan is the plan that the user has just read. Its changes are not shown again.
	Plan *State
}

// Display shows one run's events on a console.
type Display struct {
	console *console.Console
	json    bool
	silent  bool
	live    bool
	stop    chan struct{}
	drawing sync.WaitGroup

	mu    sync.Mutex
	state *State
}

// Start returns a display, which must be stopped.
func Start(c *console.Console, options Options) *Display {
	d := &Display{
		console: c,
		json:    options.JSON && !options.Silent,
		silent:  options.Silent,
		live:    c.Out.Live && !options.JSON && !options.Silent,
		stop:    make(chan struct{}),
		state:   &State{plan: options.Plan},
	}
	if d.live {
		d.drawing.Go(d.draw)
	}
	return d
}

// Event shows the next event.
func (d *Display) Event(e *suilv1.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.state.record(e, time.Now())
	if d.silent {
		return
	}
	if d.json {
		d.console.Data(plain.JSONLine(plain.Message(e)))
		return
	}
	lines := d.state.opening(e, d.width())
	if !d.live {
		lines = append(lines, d.state.logged(e)...)
	}
	if len(lines) > 0 {
		d.console.Print(lines...)
	}
}

// Dropped tells the user that the connection was lost.
func (d *Display) Dropped() {
	d.console.Notify(view.Note("lost the connection to the server; trying again")...)
}

// Stop erases the live frame and, if the run has finished, prints its summary.
func (d *Display) Stop() *State {
	close(d.stop)
	d.drawing.Wait()
	d.console.Print()

	run := d.state.Run
	if d.json || run.GetFinishedAt() == nil {
		return d.state
	}
	d.console.Notify(view.Problems(run.GetProblems())...)
	if !d.silent && run.GetState() != suilv1.RunState_RUN_STATE_REJECTED {
		d.console.Print(d.state.closing(d.width())...)
	}
	return d.state
}

func (d *Display) width() view.Width {
	if !d.live {
		return 0
	}
	width, _ := d.console.Size()
	return view.Width(width)
}

// draw repaints on a timer, so that its cost does not grow with the number of events.
func (d *Display) draw() {
	began := time.Now()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-d.stop:
			return
		case <-ticker.C:
		}
		width, height := d.console.Size()
		d.mu.Lock()
		if d.state.Run != nil {
			d.console.Show(d.state.frame(width, min(height-2, maxFrameRows), time.Since(began), time.Now()))
		}
		d.mu.Unlock()
	}
}
