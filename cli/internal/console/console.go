// Package console does all of suilctl's input and output: it prints lines, keeps a
// live frame below them, and asks questions.
//
// It never queries the terminal and leaves its modes alone, so it starts at once,
// Ctrl-C stays a signal, and even a killed suilctl leaves the terminal usable.
package console

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"suil.dev/suil/cli/internal/styled"
)

// Console is safe for concurrent use.
type Console struct {
	In, Out, Err Stream

	mu      sync.Mutex
	framed  bool // a live frame is on the screen, below the cursor
	printed bool
	outErr  error
}

// Stream is a standard stream, with what it can show.
type Stream struct {
	File     *os.File
	Terminal bool // a person is at the other end
	Live     bool // its cursor can move
	Color    bool
}

// New returns the console of this process.
func New() *Console {
	return &Console{In: newStream(os.Stdin), Out: newStream(os.Stdout), Err: newStream(os.Stderr)}
}

func newStream(f *os.File) Stream {
	terminal := term.IsTerminal(int(f.Fd()))
	live := terminal && os.Getenv("TERM") != "dumb"
	return Stream{File: f, Terminal: terminal, Live: live, Color: live && os.Getenv("NO_COLOR") == ""}
}

// Size returns the columns and rows of standard output: 80 by 24 if it has none.
func (c *Console) Size() (width, height int) {
	width, height, err := term.GetSize(int(c.Out.File.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// Print writes lines to standard output.
func (c *Console) Print(lines ...styled.Line) {
	c.Data([]byte(render(lines, c.Out.Color)))
}

// Data writes bytes to standard output unchanged. The caller must make sure that they are safe for a
// terminal.
func (c *Console) Data(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	if c.outErr == nil && len(data) > 0 {
		c.printed = true
		_, c.outErr = c.Out.File.Write(data)
	}
}

// Printed reports whether anything but a frame has gone to standard output.
func (c *Console) Printed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.printed
}

// OutErr returns the first error in writing to standard output. Printing does
// not report it, because a closed pipe must not stop a run half-way.
func (c *Console) OutErr() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.outErr
}

// Notify writes lines to standard error.
func (c *Console) Notify(lines ...styled.Line) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprint(c.Err.File, render(lines, c.Err.Color))
}

// Show replaces the live frame, which stays until anything else is printed.
// Standard output must be Live.
//
// The cursor is left at the top of the frame, so that erasing the frame never has to move up. On
// Ctrl-C a terminal discards pending output, so a row count kept between writes could be wrong, and
// erase earlier output.
func (c *Console) Show(frame []styled.Line) {
	c.mu.Lock()
	defer c.mu.Unlock()
	width, height := c.Size()
	frame = frame[:min(len(frame), height-1)]

	// One write that overprints the old frame does not flicker.
	var b strings.Builder
	b.WriteString(holdScreen + "\r")
	for _, line := range frame {
		b.WriteString(line.Fit(width-1).Render(c.Out.Color) + eraseLine + "\n")
	}
	b.WriteString(eraseBelow)
	if len(frame) > 0 {
		fmt.Fprintf(&b, cursorUp, len(frame))
	}
	fmt.Fprint(c.Out.File, b.String()+releaseScreen)
	c.framed = len(frame) > 0
}

// Abandon erases the frame for a process that is about to die, and blocks all
// later output. It never waits for a write or a question that is under way.
func (c *Console) Abandon() {
	if c.mu.TryLock() {
		c.erase()
	}
}

const (
	cursorUp   = "\x1b[%dA"
	eraseLine  = "\x1b[K"
	eraseBelow = "\x1b[J"
	// A terminal that supports synchronized output draws everything between these two at once.
	holdScreen    = "\x1b[?2026h"
	releaseScreen = "\x1b[?2026l"
)

func (c *Console) erase() {
	if c.framed {
		fmt.Fprint(c.Out.File, "\r"+eraseBelow)
		c.framed = false
	}
}

func render(lines []styled.Line, color bool) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(line.Render(color) + "\n")
	}
	return b.String()
}
