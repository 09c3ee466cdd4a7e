package rollout

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/adhoc"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/store"
)

// fetchLasts is how long after its start a fetch entitles its author to read the file.
const fetchLasts = 24 * time.Hour

// adHocAction is a command or a fetch.
type adHocAction interface {
	Catalog(node string) (*catalog.Catalog, error)
	// Changes says whether it needs an executor that may change the node.
	Changes() bool
	Run(context.Context, grpc.ClientConnInterface, *catalog.Catalog, *secret.StoreKey) (*suilv1.Report, error)
}

// adHoc is the source of the catalogues of a command or a fetch, which need no facts.
type adHoc struct{ adHocAction }

func (a adHoc) catalog(_ context.Context, t *target, _ *suilv1.Facts, _ converge.Prober) (*catalog.Catalog, error) {
	return a.Catalog(t.name)
}

// StartCommand starts a run of a program on behalf of a caller, and returns at once.
func (e *Engine) StartCommand(ctx context.Context, caller policy.Caller, req *suilv1.StartCommandRequest) (*suilv1.Run, error) {
	if err := (adhoc.Command{Call: req.GetCommand()}).Validate(); err != nil {
		return nil, fault.Invalid.Errorf("%w", err)
	}
	return e.startOnce(ctx, caller, onceRequest{req.GetRun(), req.GetCommand()}, &storev1.Run{Sort: &storev1.Run_Command{Command: req.GetCommand()}})
}

// StartFetch starts a run that looks for a file on behalf of a caller, and returns at once.
func (e *Engine) StartFetch(ctx context.Context, caller policy.Caller, req *suilv1.StartFetchRequest) (*suilv1.Run, error) {
	if err := (adhoc.Fetch{Call: req.GetFetch()}).Validate(); err != nil {
		return nil, fault.Invalid.Errorf("%w", err)
	}
	return e.startOnce(ctx, caller, onceRequest{req.GetRun(), req.GetFetch()}, &storev1.Run{Sort: &storev1.Run_Fetch{Fetch: req.GetFetch()}})
}

// adHocRollout returns the settings that a command or a fetch starts from. It is mostly a question to all
// nodes, and often asked while some are down or drained. So it has one wave, which no failure and no limit halts.
func adHocRollout(ofSite *suilv1.Rollout) *suilv1.Rollout {
	all := &suilv1.Amount{Kind: &suilv1.Amount_Percent{Percent: 100}}
	return &suilv1.Rollout{Waves: []*suilv1.Amount{all}, MaxFailures: proto.CloneOf(all), Order: ofSite.GetOrder(), Parallel: ofSite.GetParallel()}
}

// doAdHoc is the job of a command or a fetch, which has nothing to do with the machine's record.
// It logs in once, and never tries again: a command whose connection broke may have run.
func (j *nodeJob) doAdHoc(ctx context.Context, s *source) (_ *suilv1.Report, err error) {
	action, _ := s.catalogs.(adHoc)
	j.warm.close()
	j.warm = warmStart{}
	key, err := j.run.storeKey(ctx)
	if err != nil {
		return nil, err
	}
	if j.target, err = j.run.target(ctx, s, j.name, j.journal); err != nil {
		return nil, err
	}
	if j.compiled, err = action.Catalog(j.name); err != nil {
		return nil, err
	}
	j.journal.emit(nodeProgressed(j.name, suilv1.Phase_PHASE_CONNECTING))
	purpose, phase := s.purpose(), suilv1.Phase_PHASE_APPLYING
	if !action.Changes() {
		purpose.ReadOnly, phase = true, suilv1.Phase_PHASE_COLLECTING
	}
	session, err := j.target.route(ctx, purpose)
	if err != nil {
		if s.record.GetFetch() != nil {
			err = explainFetchLogin(err)
		}
		return failedReport(j.name, connectFailure(ctx, err)), nil
	}
	defer session.Conn.Close()
	if err := j.recognizeAdHoc(ctx, session); err != nil {
		return failedReport(j.name, route.Failure(suilv1.FailureReason_FAILURE_REASON_APPLY, err)), nil
	}
	j.journal.emit(nodeProgressed(j.name, phase))
	if err := j.SaveCatalog(ctx, j.compiled.Redacted); err != nil {
		return nil, err
	}
	return action.Run(ctx, session.Conn, j.compiled, key)
}

// recognizeAdHoc is [target.recognize] for a command. It collects the facts for that only if a policy could refuse it.
func (j *nodeJob) recognizeAdHoc(ctx context.Context, session *converge.Session) error {
	if record := j.target.record; record.GetCommand() == nil || record.GetInfo().GetOverridePolicy() != "" {
		return nil
	}
	if p, err := store.Get(ctx, j.run.store, store.Reader.Policy); p == nil {
		return err
	}
	facts, err := converge.Facts(ctx, session.Conn)
	if err != nil {
		return err
	}
	return j.target.recognize(ctx, machine.Seen{HostKey: session.HostKey, Facts: facts})
}

// ReadFetched passes to write, part by part, the file that an actor's fetch has found on a node.
func (e *Engine) ReadFetched(ctx context.Context, actor, run, name string, write func([]byte) error) error {
	record, err := store.Get(ctx, e.store, func(r store.Reader) (*storev1.Run, error) { return findFetch(r, actor, run, name) })
	if err != nil {
		return err
	}
	s := &source{record: record}
	if s.revision, err = e.library.Open(ctx, record.GetInfo().GetRevision()); err != nil {
		return err
	}
	inventory, err := s.revision.Inventory()
	if err != nil {
		return err
	}
	node, err := inventory.Node(name)
	if err != nil {
		return err
	}
	dial, err := e.routes.Route(s.revision, node)
	if err != nil {
		return err
	}
	purpose := s.purpose()
	purpose.ReadOnly = true
	session, err := dial(ctx, purpose)
	if err == nil {
		defer session.Conn.Close()
		err = adhoc.Fetch{Call: record.GetFetch()}.Copy(ctx, session.Conn, write)
	}
	if err != nil {
		return fault.Precondition.Errorf("%w", explainFetchLogin(err))
	}
	return nil
}

// explainFetchLogin replaces the advice to give a password, which would not serve for reading the file.
func explainFetchLogin(err error) error {
	if !transport.WantsPassword(err) {
		return err
	}
	return fault.Errorf("%w", err).Hint("a fetch cannot use a bootstrap user's password: log in with a key, or apply to the node first")
}

// findFetch returns a run that entitles an actor to its file on a node. History is
// true only if nobody reads a file but who is on record for it, and at about that time.
func findFetch(r history.Reader, actor, run, name string) (*storev1.Run, error) {
	record, err := history.Find(r, run)
	if err != nil {
		return nil, err
	}
	info := record.GetInfo()
	switch {
	case record.GetFetch() == nil:
		return nil, fault.Precondition.Errorf("run %s is not a fetch", info.GetId())
	case info.GetTriggeredBy() != actor:
		return nil, fault.Denied.Errorf("run %s is a fetch by %s", info.GetId(), info.GetTriggeredBy()).Hint("start your own")
	case time.Since(info.GetStartedAt().AsTime()) > fetchLasts:
		return nil, fault.Precondition.Errorf("run %s is more than a day old", info.GetId()).Hint("fetch again")
	}
	part, err := r.RunNode(info.GetId(), name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	described, err := history.DescribeNode(r, part)
	if err == nil && described.GetRow().GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED {
		err = fault.NotFound.Errorf("run %s has not found the file on %q", info.GetId(), name)
	}
	return record, err
}
