package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/version"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/node/transport/login"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// This file keeps the schedule's promise: it restores only what a rollout put on
// that very machine. heldRoute makes sure of the machine, and checkHold of the catalogue.

var errOtherMachine = fault.Errorf("another machine answers than the one that was rolled out to, so nothing was changed").
	Hint("check the node's address; if the machine was rebuilt or has a new host key, apply to it")

var errMoved = fault.Errorf("its address has changed since it was rolled out to, and the machine was not recorded then, so nothing was changed").
	Hint("apply to it")

// way is a route to a node, by the deployment in one revision.
type way struct {
	revision string
	route    route.Route
}

// heldRoute returns a route that leads to a held machine or nowhere. It tries the
// deployment that last worked, and then the current one. The journal records what it finds.
func (r *activeRun) heldRoute(ctx context.Context, s *source, name string, j *journal) (route.Route, error) {
	var ways []way
	var deployments []site.Deployment
	for _, id := range []string{s.machine.GetHold().GetReachedBy(), s.record.GetScheduledUnder()} {
		rev, err := r.library.Open(ctx, id)
		if err != nil {
			return nil, err
		}
		node, err := nodeOf(rev, name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(deployments, node.Deployment.Equal) {
			continue
		}
		// A deployment whose password no key opens is a way that fails, like any other.
		route, err := r.routes.Route(rev, node)
		if err != nil {
			route = refusing(err)
		}
		ways, deployments = append(ways, way{id, route}), append(deployments, node.Deployment)
	}
	// A hold from format 1 has no identity yet. The first machine to answer gives it one,
	// unless the node has moved: its name may have been given to another machine.
	if s.machine.GetIdentity() == nil && len(ways) > 1 && !deployments[0].SameAddress(deployments[1]) {
		ways = []way{{route: refusing(errMoved)}}
	}
	return func(ctx context.Context, purpose transport.Purpose) (*converge.Session, error) {
		return dialHeld(ctx, s.machine, ways, purpose, j)
	}, nil
}

func refusing(err error) route.Route {
	return func(context.Context, transport.Purpose) (*converge.Session, error) { return nil, err }
}

func nodeOf(rev *revision.Revision, name string) (*site.Node, error) {
	loaded, err := rev.Site()
	if err != nil {
		return nil, err
	}
	return loaded.Node(name)
}

func dialHeld(ctx context.Context, m *storev1.Machine, ways []way, purpose transport.Purpose, j *journal) (*converge.Session, error) {
	var failure error
	for _, w := range ways {
		session, seen, err := identify(ctx, w.route, purpose)
		switch {
		case errors.Is(err, transport.ErrLocked):
			return nil, err
		case errors.Is(err, login.ErrKeyChanged):
			failure = err
		case err != nil:
			failure = cmp.Or(failure, err)
		case m.GetIdentity() != nil && !seen.Is(m.GetIdentity()):
			session.Conn.Close()
			failure = errOtherMachine
		default:
			j.later(updateHold(m.GetNode(), func(m *storev1.Machine) {
				m.Identity, m.Hold.ReachedBy = cmp.Or(m.GetIdentity(), seen.Identity()), w.revision
				setObstacle(m.GetHold(), suilv1.Enforcement_ENFORCEMENT_OTHER_MACHINE, "")
			}))
			return session, nil
		}
	}
	if errors.Is(failure, errOtherMachine) || errors.Is(failure, errMoved) || errors.Is(failure, login.ErrKeyChanged) {
		j.later(updateHold(m.GetNode(), func(m *storev1.Machine) {
			setObstacle(m.GetHold(), suilv1.Enforcement_ENFORCEMENT_OTHER_MACHINE, strings.ToValidUTF8(failure.Error(), "?"))
		}))
	}
	return nil, failure
}

// identify connects, and asks the machine nothing but its facts.
func identify(ctx context.Context, dial route.Route, purpose transport.Purpose) (*converge.Session, machine.Seen, error) {
	session, err := dial(ctx, purpose)
	if err != nil {
		return nil, machine.Seen{}, err
	}
	facts, err := converge.Facts(ctx, session.Conn)
	if err != nil {
		session.Conn.Close()
		return nil, machine.Seen{}, err
	}
	return session, machine.Seen{HostKey: session.HostKey, Facts: facts}, nil
}

// updateHold returns a write that edits a node's record, unless the node has lost its hold meanwhile.
func updateHold(node string, edit func(*storev1.Machine)) func(store.Tx) error {
	return func(tx store.Tx) error {
		return machine.Update(tx, node, func(m *storev1.Machine) error {
			if m.GetHold() != nil {
				edit(m)
			}
			return nil
		})
	}
}

// setObstacle records an obstacle or, if there is no detail, that it has gone.
func setObstacle(hold *storev1.Hold, obstacle suilv1.Enforcement, detail string) {
	switch {
	case detail != "":
		hold.Obstacle, hold.ObstacleDetail = obstacle, detail
	case hold.GetObstacle() == obstacle:
		hold.Obstacle, hold.ObstacleDetail = suilv1.Enforcement_ENFORCEMENT_UNSPECIFIED, ""
	}
}

// checkHold returns how this build of Suil compiles a hold differently from the build
// that applied it, or "" if it does not. A difference that comes from the machine's own
// facts is none: following those is part of what was rolled out.
func (p *preparation) checkHold(ctx context.Context, t *target, compiled *catalog.Catalog, ask converge.Prober) (string, error) {
	applied := p.source.machine.GetHold().GetCompiled()
	if compiled.Redacted.GetDigest() == applied.GetDigest() {
		return "", nil
	}
	// Probes' answers and the key behind secrets' digests are not stored, so such a
	// catalogue cannot be compiled again as it was. The same version has to do as proof.
	if applied.GetVersion() == version.Number() && (ask != nil || slices.ContainsFunc(compiled.Resources, func(r *catalog.Resource) bool { return len(r.Sensitive) > 0 })) {
		return "", nil
	}
	var before suilv1.Catalog
	var facts suilv1.Facts
	err := p.run.store.View(ctx, func(r store.Reader) error {
		_, catalogErr := store.Optional(0, store.Decode(r, applied.GetCatalog(), &before))
		_, factsErr := store.Optional(0, store.Decode(r, applied.GetFacts(), &facts))
		return errors.Join(catalogErr, factsErr)
	})
	if err != nil {
		return "", err
	}
	asThen := *t
	asThen.plainDigests = applied.GetVersion() == "" // Format 1 stored digests without a key.
	if again, err := asThen.compile(ctx, &facts, ask); err == nil {
		compiled = again
	}
	switch {
	case compiled.Redacted.GetDigest() == applied.GetDigest():
		return "", nil
	case applied.GetCatalog() == "":
		return "its catalogue has another digest", nil
	}
	if id := catalog.FirstDifference(&before, compiled.Redacted); id != nil {
		return fmt.Sprint(kind.IDOf(id), " differs"), nil
	}
	return "", nil
}

// recordCheck stores what compiling a hold found. A run that may not restore it becomes an audit.
func (p *preparation) recordCheck(tx store.Tx, record *storev1.Run, progress *storev1.Progress, compileErr error) error {
	var detail string
	_, inSite := errors.AsType[*problem.Error](compileErr)
	switch compiled := compileErr == nil && p.digests[0] != ""; {
	case inSite:
		first, _, _ := strings.Cut(compileErr.Error(), "\n")
		detail = "its held revision no longer compiles: " + first
	case !compiled:
		return nil // The run was stopped, or the node did not answer, so nothing was learnt.
	case p.difference != "":
		detail = "this version of Suil compiles its held revision differently: " + p.difference
		record.Info.Mode, progress.Apply = suilv1.RunMode_RUN_MODE_PLAN, false
	}
	return updateHold(record.GetInfo().GetTargets().GetNodes()[0], func(m *storev1.Machine) {
		setObstacle(m.GetHold(), suilv1.Enforcement_ENFORCEMENT_COMPILES_DIFFERENTLY, detail)
	})(tx)
}
