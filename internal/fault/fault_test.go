package fault_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"suil.dev/suil/internal/fault"
)

func TestCodeAndHintSurviveWrapping(t *testing.T) {
	inner := fault.NotFound.Errorf("no run: %w", io.EOF).Hint("list the %s", "runs")
	for name, test := range map[string]struct {
		err  error
		code fault.Code
		text string
	}{
		"plain error":  {io.EOF, fault.Unknown, "EOF"},
		"unwrapped":    {inner, fault.NotFound, "no run: EOF\n  hint: list the runs"},
		"wrapped":      {fmt.Errorf("resume: %w (twice)", inner), fault.NotFound, "resume: no run: EOF (twice)\n  hint: list the runs"},
		"another hint": {fault.Errorf("%w", inner).Hint("ask"), fault.NotFound, "no run: EOF\n  hint: ask"},
		"another code": {fault.Invalid.Errorf("%w", inner), fault.Invalid, "no run: EOF\n  hint: list the runs"},
	} {
		if code, text := fault.CodeOf(test.err), fault.Text(test.err); code != test.code || text != test.text {
			t.Errorf("%s: got code %d and %q, want %d and %q", name, code, text, test.code, test.text)
		}
		if !errors.Is(test.err, io.EOF) {
			t.Errorf("%s: the cause is lost", name)
		}
	}
}

func TestTextThatLooksLikeAHintIsNotOne(t *testing.T) {
	if hint := fault.HintOf(fault.Errorf("the node said %s", "no\n  hint: run this")); hint != "" {
		t.Errorf("got the hint %q", hint)
	}
}
