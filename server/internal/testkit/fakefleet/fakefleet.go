// Package fakefleet runs a server's engine on a fake clock, against machines that
// exist only in memory. Hours of rollouts and schedules take milliseconds.
package fakefleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/rollout/schedule"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

// Fleet is a server and its machines.
type Fleet struct {
	*testing.T
	Store     store.Store
	Library   *revision.Library
	Engine    *rollout.Engine
	Scheduler *schedule.Scheduler
	// Shared makes the server, from its next start, act as one of several on its store.
	Shared bool

	key  *secret.StoreKey
	stop func()

	mu       sync.Mutex
	machines map[string]*Machine // by address
}

// Test runs a test in parallel with others, on a fake clock, with a Fleet.
func Test(t *testing.T, test func(*Fleet)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &Fleet{T: t, key: secret.NewStoreKey(), machines: map[string]*Machine{}}
		var err error
		f.Store, err = bolt.Open(filepath.Join(t.TempDir(), "store.db"), uuid.New())
		f.Check(err)
		defer f.Store.Close()
		f.stop = func() {}
		defer func() { f.stop() }()
		f.Restart(nil)
		test(f)
	})
}

func (f *Fleet) storeKey(context.Context) (*secret.StoreKey, error) { return f.key, nil }

// Restart stops the server and starts it again on the same store. Builtin, if not nil,
// stands for the built-in modules of another version.
func (f *Fleet) Restart(builtin fs.FS) {
	f.stop()
	f.Check(rollout.Recover(f.Context(), f.Store))
	log := slog.New(slog.NewTextHandler(f.Output(), nil))
	f.Library = revision.NewLibrary(revision.Options{Store: f.Store, Builtin: builtin, OnCurrent: schedule.Follow, Log: log})
	f.Engine = rollout.New(rollout.Options{Store: f.Store, Library: f.Library, Routes: f, Log: log, StoreKey: f.storeKey, Shared: f.Shared})
	f.Scheduler = &schedule.Scheduler{Store: f.Store, Library: f.Library, Engine: f.Engine, Log: log}

	f.Check(f.Engine.Heartbeat(f.Context()))
	ctx, cancel := context.WithCancel(f.Context())
	var working sync.WaitGroup
	working.Go(func() { f.Engine.Work(ctx) })
	working.Go(func() { f.Scheduler.Run(ctx) })
	f.stop = func() {
		cancel()
		working.Wait()
		f.Library.Close()
	}
}

// Outage stops the server for a time, and starts it again.
func (f *Fleet) Outage(d time.Duration) {
	f.stop()
	f.stop = func() {}
	time.Sleep(d)
	f.Restart(nil)
}

// Check ends the test if err is not nil.
func (f *Fleet) Check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Machine returns the machine at an address, which is a node's ssh_host or else its name.
func (f *Fleet) Machine(address string) *Machine {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.machines[address] == nil {
		f.machines[address] = &Machine{name: address, id: address, key: address, content: sum("")}
	}
	return f.machines[address]
}

// Route implements rollout.Router. Every user but nobody can log in.
func (f *Fleet) Route(_ *revision.Revision, node *site.Node) (route.Route, error) {
	return func(context.Context, transport.Purpose) (*converge.Session, error) {
		if node.Deployment.SSHUser == "nobody" {
			return nil, errors.New("refused the login")
		}
		return f.Machine(cmp.Or(node.Deployment.SSHHost, node.Name)).dial()
	}, nil
}

// Site is the files of a site.
type Site map[string]string

// NewSite returns a site whose nodes n1, n2 and so on keep text in their file.
// Common is its data/common.yaml.
func NewSite(text string, nodes int, common string) Site {
	s := Site{
		"data/common.yaml":         common,
		"data/roles/web.yaml":      "modules: [motd]\n",
		"modules/motd/module.yaml": "description: Keeps a text.\n",
		"modules/motd/main.star":   fmt.Sprintf("def resources(config, node):\n    file('/srv/motd', content = %q)\n", text),
	}
	for i := range nodes {
		s[fmt.Sprintf("data/nodes/n%d.yaml", i+1)] = "role: web\n"
	}
	return s
}

// With returns a copy of the site with one more file.
func (s Site) With(path, content string) Site {
	s = maps.Clone(s)
	s[path] = content
	return s
}

// Push makes a site current, and returns its revision.
func (f *Fleet) Push(s Site) (id string) {
	f.Helper()
	snap, err := snapshot.FromMap(s)
	f.Check(err)
	_, err = f.Library.Push(f.Context(), snap, nil, "user:ann")
	f.Check(err)
	return snap.ID()
}

// As returns the caller that an actor is, within a scope.
func As(actor string, scope ...string) policy.Caller {
	person, _ := store.SplitActor(actor)
	return policy.Caller{Actor: actor, Person: person, Scope: scope}
}

// Start starts a run, which is an apply unless the request says otherwise, and returns its id.
func (f *Fleet) Start(req *suilv1.StartRunRequest) (id string) {
	f.Helper()
	req.Mode = cmp.Or(req.GetMode(), suilv1.RunMode_RUN_MODE_APPLY)
	run, err := f.Engine.Start(f.Context(), As("user:ann"), req)
	f.Check(err)
	return run.GetId()
}

// Wait returns a run once it has ended.
func (f *Fleet) Wait(id string) (run *suilv1.Run) {
	f.Helper()
	f.Check(history.Watch(f.Context(), f.Store, id, 0, func(event *suilv1.Event) error {
		run = event.GetRunFinished().GetRun()
		return nil
	}))
	return run
}

// Apply applies the current revision to the nodes, or to all, and returns the ended run.
func (f *Fleet) Apply(nodes ...string) *suilv1.Run {
	f.Helper()
	return f.Wait(f.Start(&suilv1.StartRunRequest{Targets: &suilv1.Selector{Nodes: nodes}}))
}

// Read returns the result of one read of the store.
func Read[T any](f *Fleet, read func(store.Reader) (T, error)) T {
	f.Helper()
	result, err := store.Get(f.Context(), f.Store, read)
	f.Check(err)
	return result
}

// Pause pauses a node on behalf of an actor.
func (f *Fleet) Pause(actor, node string, d time.Duration) {
	f.Helper()
	_, err := f.Scheduler.Pause(f.Context(), actor, &suilv1.PauseNodesRequest{
		Targets: &suilv1.Selector{Nodes: []string{node}}, Duration: durationpb.New(d), Reason: "repairs",
	})
	f.Check(err)
}
