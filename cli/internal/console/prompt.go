package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/internal/fault"
)

// Confirm asks a question on standard error, and reports whether standard input
// says yes.
func (c *Console) Confirm(ctx context.Context, question string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprint(c.Err.File, styled.Bold.Text(question).Render(c.Err.Color), " [y/N] ")
	answer, err := await(ctx, func() ([]byte, error) { return bufio.NewReader(c.In.File).ReadBytes('\n') })
	if err != nil {
		fmt.Fprintln(c.Err.File)
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		return false, err
	}
	word := strings.ToLower(strings.TrimSpace(string(answer)))
	return word == "y" || word == "yes", nil
}

// Secret asks for a line without echoing it. It asks on the controlling terminal,
// since the standard streams may be carrying data.
func (c *Console) Secret(ctx context.Context, prompt string) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, fault.Precondition.Errorf("there is no terminal to ask on")
	}
	defer tty.Close()
	fd := int(tty.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}

	c.erase()
	fmt.Fprint(tty, styled.Plain.Text(prompt), ": ")
	secret, err := await(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	fmt.Fprintln(tty)
	// An abandoned ReadPassword has not turned the echo back on.
	return secret, errors.Join(err, term.Restore(fd, state))
}

// ReadAll reads standard input, and refuses more than limit bytes.
func (c *Console) ReadAll(ctx context.Context, limit int64) ([]byte, error) {
	data, err := await(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(c.In.File, limit+1)) })
	if int64(len(data)) > limit {
		return nil, fault.TooLarge.Errorf("standard input is longer than %d bytes", limit)
	}
	return data, err
}

// await abandons read when ctx ends: nothing can interrupt a read of a terminal.
func await(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	type result struct {
		data []byte
		err  error
	}
	done := make(chan result, 1)
	go func() {
		data, err := read()
		done <- result{data, err}
	}()
	select {
	case r := <-done:
		return r.data, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
