package serve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout"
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

// policySeenFile, in the state folder, has the stamp of the policy file that this server last put into force.
const policySeenFile = "policy.seen"

// policyFile is a policy file as it was read.
type policyFile struct {
	path   string
	policy *suilv1.Policy
	// stamp differs whenever the file has been written.
	stamp string
}

func readPolicyFile(path string) (*policyFile, error) {
	p, err := ReadPolicy(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	if len(p.GetEnvironments()) == 0 {
		p = nil
	}
	return &policyFile{path: path, policy: p, stamp: fmt.Sprintln(digestOf(p), info.ModTime().UnixNano())}, nil
}

// errSuperseded refuses a policy that was in force before the one that is now.
var errSuperseded = errors.New("it has a policy that a newer one has replaced")

// startPolicy brings the file that a server starts with into force, if it has one. A server that shares a store
// may have missed a change, so it brings an earlier policy back only if the file was written since it last read it.
func (i *Instance) startPolicy(ctx context.Context, c Config, file *policyFile) error {
	if file == nil {
		stored, err := store.Get(ctx, i.Backend.State, store.Reader.Policy)
		if stored != nil {
			c.Log.WarnContext(ctx, "there is no --policy, so the policy in the store stays in force", "policy", digestOf(stored),
				"hint", "to remove it, give --policy a file that says `environments: {}`")
		}
		return err
	}
	seen, err := os.ReadFile(i.policySeen)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	rewritten := len(seen) > 0 && string(seen) != file.stamp
	switch err := i.putPolicy(ctx, "event:server-start", file, i.shared == nil || rewritten); {
	case !errors.Is(err, errSuperseded):
		return err
	case len(seen) == 0: // Either guess could lift a rule that somebody relies on.
		return fault.Precondition.Errorf("%w, and this server is too new to tell whether it is stale or was put back", err).
			Hint("start with the policy that is in force; to go back to this one, then put it in the file and send SIGHUP")
	}
	c.Log.WarnContext(ctx, "the file is unchanged, and the newer policy from another server stays in force", "file", c.Policy,
		"hint", "update the file; or, to go back to it on every server, send this one SIGHUP")
	return nil
}

// ReloadPolicy brings the policy in a file into force, on every server of the store. If it fails, the last one stays.
func (i *Instance) ReloadPolicy(ctx context.Context, path string) error {
	file, err := readPolicyFile(path)
	if err != nil {
		return err
	}
	return i.putPolicy(ctx, "event:reload", file, true)
}

func (i *Instance) putPolicy(ctx context.Context, actor string, file *policyFile, mayGoBack bool) error {
	p, log := file.policy, i.Backend.Log
	var machines map[string]map[string]string
	err := i.Backend.State.Update(ctx, func(tx store.Tx) (err error) {
		if machines, err = labelsOfMachines(tx); err != nil {
			return err
		}
		old, err := tx.Policy()
		if err != nil || proto.Equal(old, p) {
			return err
		}
		if !mayGoBack {
			err = checkNew(tx, p)
		}
		if err := cmp.Or(err, policy.CheckReplacement(old, p, machines)); err != nil {
			return err
		}
		return errors.Join(tx.PutPolicy(p), rollout.ReviewWaiting(tx), store.AuditDetail(tx, actor, policyChanged, digestOf(p), describeChange(old, p)))
	})
	if err != nil {
		return fmt.Errorf("%s: %w", file.path, err)
	}
	used := policy.Of(p, slices.Collect(maps.Values(machines))...)
	for _, env := range p.GetEnvironments() {
		if len(machines) > 0 && !used.Has(env.GetName()) {
			log.WarnContext(ctx, "no machine is in the environment", "environment", env.GetName(), "hint", "compare its labels with those in `suilctl nodes`")
		}
	}
	if i.shared != nil {
		if err := os.WriteFile(i.policySeen, []byte(file.stamp), 0o600); err != nil {
			log.WarnContext(ctx, "could not note which policy file was read", "error", err)
		}
	}
	log.InfoContext(ctx, "policy in force", "policy", digestOf(p), "environments", policy.Environments(p.GetEnvironments()).Names())
	return nil
}

const policyChanged = suilv1.AuditAction_AUDIT_ACTION_POLICY_CHANGED

// checkNew refuses a policy that has been in force before.
func checkNew(r store.AuditReader, p *suilv1.Policy) error {
	earlier, err := audit.List(r, &suilv1.ListAuditEntriesRequest{Actions: []suilv1.AuditAction{policyChanged}, Text: digestOf(p)}, store.Page[string]{Limit: 1})
	if len(earlier) > 0 || p == nil { // Every store began without a policy, which the trail does not say.
		return errSuperseded
	}
	return err
}

// labelsOfMachines returns the labels in the record of each node that has not left the site.
func labelsOfMachines(r store.MachineReader) (map[string]map[string]string, error) {
	all, err := machine.All(r)
	labels := map[string]map[string]string{}
	for _, m := range all {
		if !m.GetRetired() && m.GetPlacement() != nil {
			labels[m.GetNode()] = m.GetPlacement().GetLabels()
		}
	}
	return labels, err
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
