package serve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/store"
)

// The policy in force is a record in the store, and every server enforces that record: also one
// without a file, and the server inside suilctl. A file is only the way to replace the record.

// ReadPolicy reads a policy file. Its mistakes are reported with their lines.
func ReadPolicy(path string) (*suilv1.Policy, error) {
	data, err := readRegular(path, policy.MaxFileSize+1)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	return policy.Parse(path, data)
}

// readRegular returns up to limit bytes of a file. It refuses a pipe, which could not be read again.
func readRegular(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// errSuperseded refuses a policy that was in force before the one that is now.
var errSuperseded = errors.New("the policy has been replaced before")

// startPolicy brings the policy that a server starts with into force, if it has one. A server
// that shares a store may just have missed a change, so its start never brings an earlier policy back.
func (i *Instance) startPolicy(ctx context.Context, c Config, p *suilv1.Policy) error {
	if p == nil {
		stored, err := store.Get(ctx, i.Backend.State, store.Reader.Policy)
		if stored != nil {
			c.Log.WarnContext(ctx, "there is no --policy, so the policy in the store stays in force", "policy", digestOf(stored),
				"hint", "to remove it, give --policy a file that says `environments: {}`")
		}
		return err
	}
	err := i.putPolicy(ctx, "event:server-start", p, i.shared == nil)
	if errors.Is(err, errSuperseded) {
		c.Log.WarnContext(ctx, "the file has a policy that a newer one has replaced, and the newer one stays in force", "file", c.Policy,
			"hint", "update the file; or, to go back to it on every server, send this one SIGHUP")
		return nil
	}
	return err
}

// ReloadPolicy brings the policy in a file into force, on every server of the store. If it fails, the last one stays.
func (i *Instance) ReloadPolicy(ctx context.Context, path string) error {
	p, err := ReadPolicy(path)
	if err != nil {
		return err
	}
	return i.putPolicy(ctx, "event:reload", p, true)
}

func (i *Instance) putPolicy(ctx context.Context, actor string, p *suilv1.Policy, mayGoBack bool) error {
	const changed = suilv1.AuditAction_AUDIT_ACTION_POLICY_CHANGED
	if len(p.GetEnvironments()) == 0 {
		p = nil
	}
	digest := digestOf(p)
	err := i.Backend.State.Update(ctx, func(tx store.Tx) error {
		old, err := tx.Policy()
		if err != nil || proto.Equal(old, p) {
			return err
		}
		if !mayGoBack {
			earlier, err := audit.List(tx, &suilv1.ListAuditEntriesRequest{Actions: []suilv1.AuditAction{changed}, Text: digest}, store.Page[string]{Limit: 1})
			if err != nil {
				return err
			}
			// Every store began without a policy, which the trail does not say.
			if len(earlier) > 0 || p == nil {
				return errSuperseded
			}
		}
		return errors.Join(tx.PutPolicy(p), store.AuditDetail(tx, actor, changed, digest, describeChange(old, p)))
	})
	if err == nil {
		i.Backend.Log.InfoContext(ctx, "policy in force", "policy", digest, "environments", policy.Environments(p.GetEnvironments()).Names())
	}
	return err
}

// digestOf names a policy by its rules, whatever the layout and comments of its file.
func digestOf(p *suilv1.Policy) string {
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(p) // It fails only for text that is not UTF-8, which Parse refuses.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// describeChange says which environments differ, such as "added qa, changed production".
func describeChange(old, p *suilv1.Policy) string {
	var parts []string
	for _, env := range p.GetEnvironments() {
		if was, err := policy.Find(old, env.GetName()); err != nil {
			parts = append(parts, "added "+env.GetName())
		} else if !proto.Equal(was, env) {
			parts = append(parts, "changed "+env.GetName())
		}
	}
	for _, env := range old.GetEnvironments() {
		if !policy.Environments(p.GetEnvironments()).Has(env.GetName()) {
			parts = append(parts, "removed "+env.GetName())
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "reordered the environments")
}
