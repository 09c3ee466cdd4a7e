// Package simulated stands in for more nodes than a machine could boot.
//
// A server needs no change to reach them: it logs in by SSH on loopback, uploads its
// executor and speaks gRPC. Only the far end is pretence. No shell runs, the upload
// is thrown away, and the answers come from memory.
package simulated

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
)

// Fleet is one SSH server for many nodes. The login's name says which is meant.
type Fleet struct {
	// Port is where it listens on 127.0.0.1.
	Port int
	// HostKey is its public key, as "type base64".
	HostKey string

	nodes   map[string]*node
	visits  atomic.Int64
	config  ssh.ServerConfig
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start starts nodes that let in the holder of one key.
func Start(names []string, authorized ssh.PublicKey) (*Fleet, error) {
	f := &Fleet{nodes: map[string]*node{}}
	for i, name := range names {
		f.nodes[name] = newNode(name, i)
	}
	f.config.PublicKeyCallback = func(login ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if f.nodes[login.User()] == nil || !bytes.Equal(key.Marshal(), authorized.Marshal()) {
			return nil, errors.New("unknown node or key")
		}
		return &ssh.Permissions{}, nil
	}
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	hostKey, err := ssh.NewSignerFromKey(private)
	if err != nil {
		return nil, err
	}
	f.config.AddHostKey(hostKey)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	f.Port, f.HostKey = listener.Addr().(*net.TCPAddr).Port, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(hostKey.PublicKey())))

	var ctx context.Context
	ctx, f.stop = context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { listener.Close() })
	f.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			f.running.Go(func() { f.serve(ctx, conn) })
		}
	})
	return f, nil
}

// Close drops every connection.
func (f *Fleet) Close() {
	f.stop()
	f.running.Wait()
}

// serve serves a connection's sessions. A failure means that the client has gone.
func (f *Fleet) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	login, channels, requests, err := ssh.NewServerConn(conn, &f.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		if channel, requests, err := opening.Accept(); err == nil {
			n := f.nodes[login.User()]
			if n.session(channel, requests) == nil {
				n.visits.Add(1)
				f.visits.Add(1)
			}
		}
	}
}

// Visits returns how many executors have been started, and have ended.
func (f *Fleet) Visits() int { return int(f.visits.Load()) }

// LeastVisits returns the visits of the node that has had the fewest.
func (f *Fleet) LeastVisits() int {
	least := math.MaxInt
	for _, n := range f.nodes {
		least = min(least, int(n.visits.Load()))
	}
	return least
}

// Written returns how many files have been written.
func (f *Fleet) Written() (files int) {
	for _, n := range f.nodes {
		files += int(n.written.Load())
	}
	return files
}
