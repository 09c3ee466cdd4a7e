package problem

import (
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"

	"suil.dev/suil/internal/fault"
)

// ErrBug is all that a caller learns of a panic.
var ErrBug = fault.Errorf("a bug in Suil stopped the work").Hint("the server's log has the details")

// Contain runs work. If that panics, it logs the panic and returns [ErrBug].
func Contain(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			// The runtime's text holds no data. Any other value may quote a secret.
			text := fmt.Sprintf("a value of type %T", p)
			if crash, ok := p.(runtime.Error); ok {
				text = crash.Error()
			}
			log.Error("panic", "text", text, "stack", string(debug.Stack()))
			err = ErrBug
		}
	}()
	return work()
}
