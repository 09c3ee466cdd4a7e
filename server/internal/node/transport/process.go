package transport

import (
	"bufio"
	"bytes"
	"strings"
	"sync"
	"time"
	"unicode"
)

// stderrKept is how much of the start and of the end of a shell's error output is kept. A crash prints
// its cause first, while sudo's message comes last, after whatever the login printed.
const stderrKept = 1024

// A process is a running shell, watched for its exit, its error output and sudo's password prompt.
type process struct {
	*shell
	out *bufio.Reader
	// connection holds the words of SSH_CONNECTION.
	connection []string
	// logged says that the program greeted the server with [stdio.Logged].
	logged bool

	prompt   []byte
	prompted chan struct{}

	// ended is closed once the shell has gone, and status and exited are set.
	ended  chan struct{}
	status int
	exited bool

	mu     sync.Mutex
	errors []byte
}

func watch(sh *shell, prompt string) *process {
	p := &process{
		shell:    sh,
		out:      bufio.NewReader(sh.stdout),
		prompt:   []byte(prompt),
		prompted: make(chan struct{}, 2),
		ended:    make(chan struct{}),
	}
	go func() {
		defer close(p.ended)
		p.readErrors()
		p.status, p.exited = sh.wait()
	}()
	return p
}

func (p *process) readErrors() {
	chunk := make([]byte, stderrKept)
	for {
		n, err := p.stderr.Read(chunk)
		p.noteErrors(chunk[:n])
		if err != nil {
			return
		}
	}
}

func (p *process) noteErrors(text []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.errors = append(p.errors, text...)
	for bytes.Contains(p.errors, p.prompt) {
		p.errors = bytes.Replace(p.errors, p.prompt, nil, 1)
		select {
		case p.prompted <- struct{}{}:
		default:
		}
	}
	if len(p.errors) > 2*stderrKept {
		p.errors = append(p.errors[:stderrKept], p.errors[len(p.errors)-stderrKept:]...)
	}
}

// clearStderr drops the error output so far, so that it is not blamed for a later failure.
func (p *process) clearStderr() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.errors = nil
}

// stderrText returns the shell's error output as one line.
func (p *process) stderrText() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return printable(string(p.errors))
}

// awaitEnd reports whether the shell ended within the time given.
func (p *process) awaitEnd(limit time.Duration) bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(limit):
		return false
	}
}

// printable makes text from a node one line that cannot control a terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	}), " ")
}
