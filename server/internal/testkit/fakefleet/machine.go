package fakefleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/node/converge"
)

// WriteTime is how long a machine takes to write its file.
const WriteTime = time.Minute

// Outdated is a machine's only package. It has version 1, and could upgrade to 2.
const Outdated = "pd"

// Machine is an executor with a single file, whatever path but its folder /srv it is asked for.
type Machine struct {
	executorv1.UnimplementedExecutorServiceServer

	mu       sync.Mutex
	name     string
	id, key  string
	cpus     int32
	content  string // its SHA-256, or "" if there is no file
	writes   []time.Time
	down     bool
	readOnly bool
	offered  bool
}

func sum(text string) string {
	hash := sha256.Sum256([]byte(text))
	return hex.EncodeToString(hash[:])
}

func (m *Machine) lock() (unlock func()) {
	m.mu.Lock()
	return m.mu.Unlock
}

// Holds reports whether the file has that content.
func (m *Machine) Holds(text string) bool {
	defer m.lock()()
	return m.content == sum(text)
}

// Edit changes the file by hand.
func (m *Machine) Edit(text string) {
	defer m.lock()()
	m.content = sum(text)
}

// Writes returns when each write of the file began.
func (m *Machine) Writes() []time.Time {
	defer m.lock()()
	return m.writes
}

// SetIdentity gives it another machine id and host key.
func (m *Machine) SetIdentity(id, key string) {
	defer m.lock()()
	m.id, m.key = id, key
}

// SetCPUs changes one of its facts.
func (m *Machine) SetCPUs(n int32) {
	defer m.lock()()
	m.cpus = n
}

// Remove removes the file.
func (m *Machine) Remove() {
	defer m.lock()()
	m.content = ""
}

// SetDown makes logins fail, or work again.
func (m *Machine) SetDown(down bool) {
	defer m.lock()()
	m.down = down
}

// SetReadOnly makes writes fail, or work again.
func (m *Machine) SetReadOnly(readOnly bool) {
	defer m.lock()()
	m.readOnly = readOnly
}

// OfferUpgrade makes version 2 of [Outdated] the latest, until packages are next changed.
func (m *Machine) OfferUpgrade() {
	defer m.lock()()
	m.offered = true
}

// Upgraded reports whether no such offer is open.
func (m *Machine) Upgraded() bool {
	defer m.lock()()
	return !m.offered
}

type conn struct {
	*grpc.ClientConn
	server *grpc.Server
}

func (c conn) Close() error {
	defer c.server.Stop()
	return c.ClientConn.Close()
}

func (m *Machine) dial() (*converge.Session, error) {
	defer m.lock()()
	if m.down {
		return nil, errors.New("connection refused")
	}
	listener, server := bufconn.Listen(1<<16), grpc.NewServer()
	executorv1.RegisterExecutorServiceServer(server, m)
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	client, err := grpc.NewClient("passthrough:///"+m.name, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	return &converge.Session{Conn: conn{client, server}, HostKey: m.key}, err
}

// serve answers each request of a stream. A nil answer is not sent.
func serve[Req, Resp any](stream grpc.BidiStreamingServer[Req, Resp], answer func(*Req) *Resp) error {
	for {
		req, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if resp := answer(req); resp != nil {
			if err := stream.Send(resp); err != nil {
				return err
			}
		}
	}
}

// Collect implements the executor's service.
func (m *Machine) Collect(stream executorv1.ExecutorService_CollectServer) error {
	return serve(stream, func(req *executorv1.CollectRequest) *executorv1.CollectResponse {
		return &executorv1.CollectResponse{Part: &executorv1.CollectResponse_Observation{Observation: m.observe(req.GetProbe())}}
	})
}

func (m *Machine) observe(probe *executorv1.Probe) *executorv1.Observation {
	defer m.lock()()
	var o executorv1.Observation
	switch p := probe.GetKind().(type) {
	case *executorv1.Probe_Facts:
		o.Kind = &executorv1.Observation_Facts{Facts: &executorv1.Facts{
			OsId: []byte("debian"), OsVersionId: []byte("12"), Arch: "amd64", Hostname: []byte(m.name), MachineId: []byte(m.id), Cpus: m.cpus,
		}}
	case *executorv1.Probe_Path:
		state := &executorv1.PathState{Path: p.Path.GetPath()}
		if p.Path.GetPath() == "/srv" {
			state.Type, state.Mode = executorv1.PathType_PATH_TYPE_DIRECTORY, 0o755
		} else if m.content != "" {
			state.Type, state.Mode, state.Links, state.Sha256 = executorv1.PathType_PATH_TYPE_FILE, 0o644, 1, m.content
			state.HasContent = p.Path.GetContentLimit() > 0 && p.Path.GetWantedSha256() == "" // Only its hash is kept, so it reads as empty.
		}
		o.Kind = &executorv1.Observation_Path{Path: state}
	case *executorv1.Probe_Package:
		if p.Package.GetName() != Outdated {
			return &executorv1.Observation{Kind: &executorv1.Observation_Error{Error: "the package is not faked"}}
		}
		state := &executorv1.PackageState{Installed: []*executorv1.InstalledPackage{{Name: Outdated, Version: "1"}}}
		if p.Package.GetUpgrade() && m.offered {
			state.Upgrade = "2"
		}
		o.Kind = &executorv1.Observation_Package{Package: state}
	case *executorv1.Probe_Transaction:
		state := new(executorv1.TransactionState)
		if !slices.Contains(p.Transaction.GetUpgradeAll().GetExclude(), Outdated) {
			state.Moves = []*executorv1.PackageMove{{Name: Outdated, Before: "1", After: "2"}}
		}
		o.Kind = &executorv1.Observation_Transaction{Transaction: state}
	case *executorv1.Probe_Owner:
		o.Kind = &executorv1.Observation_Owner{Owner: &executorv1.OwnerState{}}
	default:
		o.Kind = &executorv1.Observation_Error{Error: "the probe is not faked"}
	}
	return &o
}

// Apply implements the executor's service.
func (m *Machine) Apply(stream executorv1.ExecutorService_ApplyServer) error {
	return serve(stream, func(req *executorv1.ApplyRequest) *executorv1.ApplyResponse {
		if req.GetOperation() == nil {
			return nil
		}
		return &executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Result{Result: m.write(req.GetOperation())}}
	})
}

func (m *Machine) write(op *executorv1.Operation) *executorv1.Result {
	start := time.Now()
	time.Sleep(WriteTime)
	defer m.lock()()
	if m.readOnly {
		return &executorv1.Result{Status: executorv1.Status_STATUS_FAILED, Error: "read-only file system"}
	}
	switch {
	case op.GetChangePackages() != nil:
		m.offered = false
	case op.GetCheck() == nil:
		m.content, m.writes = op.GetChangePath().GetFile().GetSha256(), append(m.writes, start)
	}
	return &executorv1.Result{Status: executorv1.Status_STATUS_DONE}
}

// Stop implements the executor's service. The current write still finishes.
func (*Machine) Stop(context.Context, *executorv1.StopRequest) (*executorv1.StopResponse, error) {
	return &executorv1.StopResponse{}, nil
}
