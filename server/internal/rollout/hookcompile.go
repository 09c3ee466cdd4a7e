package rollout

import (
	"context"
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/store"
)

// compileHooks compiles the tasks of the hooks around the run's nodes, so that a mistake in one rejects
// the run. A task that collects, or whose host was never seen, is compiled only when it is about to run.
func (p *preparation) compileHooks(ctx context.Context) error {
	if isAdHoc(p.source.record) || p.source.isScheduled() || len(p.source.compiler.Site().Hooks()) == 0 {
		return nil
	}
	if err := p.journal.commit(ctx, nil); err != nil { // It has the facts of the nodes that were probed.
		return err
	}
	return p.eachNode(ctx, func(ctx context.Context, node *storev1.RunNode) error {
		subject, err := p.source.findNode(node.GetNode())
		if err != nil {
			return err
		}
		for _, hook := range p.source.compiler.Site().HooksFor(subject) {
			for _, host := range hook.RunsOn(subject.Name) {
				for _, task := range hook.Tasks() {
					if err := p.compileHook(ctx, task.Name, host, subject.Name); err != nil && !errors.Is(err, errNeedsNode) {
						return err
					}
				}
			}
		}
		return nil
	})
}

func (p *preparation) compileHook(ctx context.Context, task, host, subject string) error {
	known, err := store.Get(ctx, p.run.store, func(r store.Reader) (map[string]*suilv1.Facts, error) { return r.FactsOf([]string{host, subject}) })
	if err != nil {
		return err
	}
	t, err := p.run.taskTarget(ctx, p.source, host, &compile.Task{Name: task, Subject: &compile.Subject{Node: subject, Facts: known[subject]}}, p.journal)
	if err == nil {
		_, err = t.compile(ctx, known[host], nil)
	}
	return err
}
