package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// run wires together the parts of one node's run. No part refers back to it.
type run struct {
	job      Job  // without Emit, which only the reporter may call
	conn     Conn // nil while the node is rebooting
	readOnly bool
	login    Login
	approval approval
	observer *observer
	reporter *reporter

	// The rest is set by collect, as far as it gets.
	expected   *catalog.Catalog
	boot       *boot
	image      *image
	catalog    *catalog.Catalog
	resources  resources
	aliases    aliases
	planner    planner
	guard      guard
	record     record
	departures departures

	earlier        passes
	written        map[string]bool // the paths whose content the run has set out to change
	binding        *suilv1.Binding // set by a plan, and by a bound apply that does not finish
	operationsSent int
}

// execute dials the node, does the work, and reports how that ended.
func execute(ctx context.Context, job Job, readOnly bool, work func(*run, context.Context) error) *suilv1.Report {
	r := &run{job: job, readOnly: readOnly, approval: newApproval(job), reporter: &reporter{node: job.Node, sink: job.Emit}, written: make(map[string]bool)}
	r.job.Emit = nil
	session, err := job.Dial(ctx, readOnly)
	if err != nil {
		return r.report(ctx, runError{err, suilv1.FailureReason_FAILURE_REASON_UNREACHABLE})
	}
	r.conn = session.Conn
	defer r.hangUp()
	r.approval.hostKey = session.HostKey
	r.login, r.observer = session.Login, newObserver(session.Conn)
	r.observer.packages, r.observer.logged = job.Packages, session.Login.Logged
	session.Delays.watch(r.observer, r.reporter, r.asker)
	defer r.lookAtPackages(ctx)
	return r.report(ctx, work(r, ctx))
}

// collect gets the node's facts, its catalogue, and the state of its resources.
func (r *run) collect(ctx context.Context) error {
	r.reporter.enter(suilv1.Phase_PHASE_COLLECTING)
	if r.job.Expect != nil {
		r.expected = r.job.Expect()
	}
	if err := r.observer.clearFor(r.expected); err != nil {
		return err
	}
	facts, err := r.observer.facts(ctx, append(slices.Concat(earlyProbes(r.expected), r.guardProbes()), kind.MarksProbe(), startProbe()))
	if err != nil {
		return err
	}
	r.approval.activity.clock = r.observer.seen[keyOf(startProbe())].GetPath().GetCtime()
	r.boot = newBoot(r.observer.bootID(), r.job, r.login, facts)
	c, err := r.job.Compile(ctx, facts, r.observer.answer)
	if _, ok := errors.AsType[RefusalError](err); ok {
		return refused(err)
	} else if err != nil {
		return runError{err, suilv1.FailureReason_FAILURE_REASON_COMPILE}
	}
	r.approval.facts = facts
	if r.image = imageOf(facts, r.job.ImageSecrets); r.image != nil {
		r.job.BeforeChange = nil // An image is not in service.
		r.reporter.warn(r.image.warningsOn(c)...)
	}
	return r.take(ctx, c)
}

// take makes a catalogue the run's, saves it, and observes its resources.
func (r *run) take(ctx context.Context, c *catalog.Catalog) error {
	if err := r.load(ctx, c); err != nil {
		return err
	}
	if err := r.job.Store.SaveCatalog(ctx, c.Redacted); err != nil {
		return refused(fmt.Errorf("save the catalogue: %w", err))
	}
	// This comes before the probes, since a condition is a command that must be approved too.
	if err := r.approval.checkCatalog(c.Redacted, r.resources); err != nil {
		return err
	}
	if err := r.observe(ctx, r.resources); err != nil {
		return err
	}
	if err := r.aliases.Conflict(); err != nil {
		return runError{err, suilv1.FailureReason_FAILURE_REASON_COMPILE}
	}
	if err := r.checkExposure(); err != nil {
		return err
	}
	return r.addRemovals(ctx)
}

// load sets up the parts of the run for a catalogue.
func (r *run) load(ctx context.Context, c *catalog.Catalog) (err error) {
	r.catalog, r.reporter.scrubber = c, c.Scrubber
	if err := r.observer.clearFor(c); err != nil {
		return err
	}
	r.resources = loadResources(ctx, c, r.job.Downloads)
	if r.image != nil {
		r.image.leaveOutSecrets(r.resources)
	}
	if r.record, err = loadRecord(ctx, r.job, c, r.boot); err != nil {
		return err
	}
	r.reporter.sensitive = r.record.sensitive
	r.earlier.markApplied(c, r.resources)

	scope := scopeOf(c)
	r.aliases = newAliases(scope)
	r.planner = planner{
		scope: scope, seen: r.observer.seen, owed: r.record.owed, boot: r.boot, inventory: r.record.inventory, logins: r.login.Users, guarding: r.login.Confirm != nil,
		image:   r.image,
		tracing: kind.Tracing{Digest: r.record.digest, Reveals: func(name string) bool { return c.Scrubber.Scrub(name) != name }},
	}
	r.guard = guard{node: r.observer, dial: r.job.Dial, login: r.login, planner: &r.planner, resources: r.resources, reporter: r.reporter}
	return nil
}

// observe makes sure that each of the resources' probes has an answer. Other probes may share the round trip.
func (r *run) observe(ctx context.Context, rs resources, others ...*executorv1.Probe) error {
	routes := r.aliases.neededBy(rs)
	if err := r.observer.observe(ctx, slices.Concat(rs.probes(), routes, keyed(folderProbes(rs.desired())), keyed(others))); err != nil {
		return err
	}
	r.aliases.update(routes, r.observer.seen)
	r.record.sensitive.learn(rs, r.observer.seen)
	return nil
}

// guardProbes returns what the guard may ask before a change, if sharing an earlier round trip is worth asking in vain.
func (r *run) guardProbes() []*executorv1.Probe {
	if r.readOnly || !r.login.Far {
		return nil
	}
	return r.login.pathsProbes()
}

// clearToSend returns why a resource's diff may not be sent, if it may not. It
// opens each content once, so that no download is slow or fails in mid-stream.
func (r *run) clearToSend(ctx context.Context, res *resource, diff kind.Diff) error {
	if err := r.approval.allow(res, diff, r.observer.seen); err != nil {
		return err
	}
	if err := r.guard.refuses(ctx, res, diff); err != nil {
		return err
	}
	if diff.Changed() && r.record.sensitive.exposes(res, r.observer.seen) {
		return errExposes
	}
	for _, open := range diff.Contents {
		content, err := open(ctx)
		if err != nil {
			return err
		}
		if err := content.Close(); err != nil {
			return err
		}
	}
	return nil
}
