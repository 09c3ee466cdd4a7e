package rollout

import (
	"context"
	"errors"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/store"
)

// idempotentCall tells a retry from a new request, by its idempotency key.
type idempotentCall struct{ key, digest string }

// callerKey keeps each actor's idempotency keys apart from all others.
func callerKey(actor string, req request) string {
	if req.GetIdempotencyKey() == "" {
		return ""
	}
	return actor + " " + req.GetIdempotencyKey()
}

func (e *Engine) newCall(ctx context.Context, key string, req request) (idempotentCall, error) {
	if key == "" {
		return idempotentCall{}, nil
	}
	once, isOnce := req.(onceRequest)
	if !isOnce {
		content, err := store.Encode(withoutPassword(req))
		return idempotentCall{key: key, digest: content.Sum}, err
	}
	scope, scopeErr := store.Encode(withoutPassword(once.StartRunRequest))
	call, callErr := store.Encode(once.call)
	// A task may have a secret param, and a plain digest would test a guess.
	storeKey, err := e.storeKey(ctx)
	if err := errors.Join(err, scopeErr, callErr); err != nil {
		return idempotentCall{}, err
	}
	return idempotentCall{key: key, digest: storeKey.Digest("request", scope.Sum, string(proto.MessageName(once.call)), call.Sum)}, nil
}

// earlierRun returns the run that the same call has already started, if any.
func (c idempotentCall) earlierRun(r history.Reader) (*suilv1.Run, error) {
	if c.key == "" {
		return nil, nil
	}
	earlier, err := store.Optional(r.Request(c.key))
	if earlier == nil {
		return nil, err
	}
	if earlier.GetDigest() != c.digest {
		return nil, fault.Exists.Errorf("the idempotency key was used for another request, which started run %s", earlier.GetRunId())
	}
	run, err := history.Get(r, earlier.GetRunId())
	if err != nil {
		return nil, err
	}
	run.Replayed = true
	return run, nil
}

func (c idempotentCall) remember(tx store.RunTx, run string) error {
	if c.key == "" {
		return nil
	}
	return tx.PutRequest(&storev1.Request{Key: c.key, Digest: c.digest, RunId: run})
}
