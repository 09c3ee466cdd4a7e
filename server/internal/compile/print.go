package compile

import (
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// The most that is kept of what a node's modules print.
const (
	maxPrints    = 1000
	maxPrintText = 1 << 20
)

// printout gathers what is printed, up to the limits. The zero value is empty. It has a lock
// since a thread that is over its time may outlive the call that started it.
type printout struct {
	mu     sync.Mutex
	prints []*suilv1.Printed
	size   int
	full   bool
}

// listen makes a thread print here, in place of an earlier attempt at the same work.
func (p *printout) listen(thread *starlark.Thread) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prints, p.size, p.full = nil, 0, false
	thread.Print = func(thread *starlark.Thread, text string) {
		p.add(&suilv1.Printed{Position: caller(thread).Proto(), Text: strings.ToValidUTF8(text, "\uFFFD")})
	}
}

func (p *printout) add(prints ...*suilv1.Printed) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, printed := range prints {
		if p.full {
			return
		}
		p.size += len(printed.GetText())
		if p.full = len(p.prints) == maxPrints || p.size > maxPrintText; p.full {
			printed = &suilv1.Printed{Position: printed.GetPosition(), Text: "(this and the rest are left out: too much was printed)"}
		}
		p.prints = append(p.prints, printed)
	}
}

func (p *printout) all() []*suilv1.Printed {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.prints)
}

// keepPrinted keeps what the evaluation without secrets printed, which cannot hold one in any
// form. That is first itself if the module read none. stopped is the error that ended it, if any.
func (b *build) keepPrinted(first, withoutSecrets *evaluation, stopped error) {
	actual, safe := first.printed.all(), withoutSecrets.printed.all()
	if stopped != nil && len(actual) > len(safe) {
		safe = append(safe, &suilv1.Printed{Position: actual[len(safe)].GetPosition(), Text: "(this and the rest are withheld, as they may hold a secret)"})
	}
	// All are marked or none: to know which of them differ could tell a secret's letters.
	masked := !slices.EqualFunc(actual, safe, func(a, b *suilv1.Printed) bool { return proto.Equal(a, b) })
	for _, printed := range safe {
		printed.Masked = masked
	}
	b.printed.add(safe...)
}
