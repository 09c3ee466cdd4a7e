// Package simulated stands in for more nodes than a machine could boot.
//
// A server needs no change to reach them: it logs in by SSH on loopback, uploads its
// executor and speaks gRPC. Only the far end is simulated: no shell runs, the upload
// is thrown away, and the answers come from memory.
package simulated

import (
	"math"
	"sync/atomic"

	"golang.org/x/crypto/ssh"

	"suil.dev/suil/internal/testkit/loopback"
)

// Fleet is one SSH server for many nodes. The user name of a login selects the node.
type Fleet struct {
	*loopback.Node

	nodes    map[string]*node
	sessions atomic.Int64
}

// Start starts nodes that let in the holder of one key.
func Start(names []string, authorized ssh.PublicKey) (f *Fleet, err error) {
	f = &Fleet{nodes: map[string]*node{}}
	for i, name := range names {
		f.nodes[name] = newNode(name, i)
	}
	f.Node, err = loopback.Serve(authorized, f.exec)
	return f, err
}

func (f *Fleet) exec(user, _ string, channel ssh.Channel) (status uint32) {
	n := f.nodes[user]
	if n == nil || n.session(channel) != nil {
		return 1
	}
	n.sessions.Add(1)
	f.sessions.Add(1)
	return 0
}

// Sessions returns how many executors have run to their end.
func (f *Fleet) Sessions() int { return int(f.sessions.Load()) }

// FewestSessions returns the lowest number of sessions that any node has had.
func (f *Fleet) FewestSessions() int {
	fewest := math.MaxInt
	for _, n := range f.nodes {
		fewest = min(fewest, int(n.sessions.Load()))
	}
	return fewest
}

// Written returns how many files have been written.
func (f *Fleet) Written() (files int) {
	for _, n := range f.nodes {
		files += int(n.written.Load())
	}
	return files
}
