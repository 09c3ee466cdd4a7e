package simulated

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// node is the executor of a machine that is converged when it is first seen.
//
// It has every package, and every unit runs. An account's number follows from the
// digit that its name ends with. A file holds what the first probe of it wanted,
// until it is written; any other path is a directory of the user that it is named after.
type node struct {
	executorv1.UnimplementedExecutorServiceServer

	name              string
	number            int
	sessions, written atomic.Int64

	mu     sync.Mutex
	hashes map[string]string // by path
}

func newNode(name string, number int) *node {
	return &node{name: name, number: number, hashes: map[string]string{}}
}

// Collect implements the executor's service.
func (n *node) Collect(stream executorv1.ExecutorService_CollectServer) error {
	for {
		req, err := stream.Recv()
		if err != nil {
			return unlessEOF(err)
		}
		answer := &executorv1.CollectResponse_Observation{Observation: n.observe(req.GetProbe())}
		if err := stream.Send(&executorv1.CollectResponse{Part: answer}); err != nil {
			return err
		}
	}
}

// Apply implements the executor's service, for files and units.
func (n *node) Apply(stream executorv1.ExecutorService_ApplyServer) error {
	for {
		req, err := stream.Recv()
		if err != nil {
			return unlessEOF(err)
		}
		result := &executorv1.Result{Status: executorv1.Status_STATUS_DONE}
		if change := req.GetOperation().GetChangePath(); change.GetFile() != nil {
			n.write(change.GetPath(), change.GetFile().GetSha256())
		} else if req.GetOperation().GetChangeUnit() == nil {
			result = &executorv1.Result{Status: executorv1.Status_STATUS_FAILED, Error: "the operation is not simulated"}
		}
		if err := stream.Send(&executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Result{Result: result}}); err != nil {
			return err
		}
	}
}

// Settle implements the executor's service. Nothing that is simulated needs an undo.
func (*node) Settle(context.Context, *executorv1.SettleRequest) (*executorv1.SettleResponse, error) {
	return &executorv1.SettleResponse{}, nil
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (n *node) write(path, hash string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hashes[path] = hash
	n.written.Add(1)
}

func (n *node) observe(probe *executorv1.Probe) *executorv1.Observation {
	var o executorv1.Observation
	switch p := probe.GetKind().(type) {
	case *executorv1.Probe_Facts:
		o.Kind = &executorv1.Observation_Facts{Facts: n.facts()}
	case *executorv1.Probe_Path:
		o.Kind = &executorv1.Observation_Path{Path: n.path(p.Path)}
	case *executorv1.Probe_Owner:
		owner := &executorv1.OwnerState{}
		if name := p.Owner.GetOwner(); name != "" {
			owner.Uid = new(uid(name))
		}
		o.Kind = &executorv1.Observation_Owner{Owner: owner}
	case *executorv1.Probe_User:
		o.Kind = &executorv1.Observation_User{User: &executorv1.UserState{Exists: true, Uid: uid(p.User.GetName())}}
	case *executorv1.Probe_Group:
		o.Kind = &executorv1.Observation_Group{Group: &executorv1.GroupState{Exists: true, Gid: gid(p.Group.GetName())}}
	case *executorv1.Probe_Package:
		o.Kind = &executorv1.Observation_Package{Package: &executorv1.PackageState{
			Manager:   executorv1.PackageManager_PACKAGE_MANAGER_APT,
			Installed: []*executorv1.InstalledPackage{{Name: p.Package.GetName(), Version: "1.0-1"}},
		}}
	case *executorv1.Probe_Unit:
		o.Kind = &executorv1.Observation_Unit{Unit: &executorv1.UnitState{
			Id: p.Unit.GetName(), LoadState: "loaded", ActiveState: "active", SubState: "running", FileState: "enabled",
		}}
	default:
		o.Kind = &executorv1.Observation_Error{Error: "the probe is not simulated"}
	}
	return &o
}

func uid(name string) uint32 { return 2000 + finalDigit(name) }
func gid(name string) uint32 { return 3000 + finalDigit(name) }

func finalDigit(name string) uint32 { return uint32(name[len(name)-1] - '0') }

func (n *node) path(probe *executorv1.PathProbe) *executorv1.PathState {
	path := probe.GetPath()
	if probe.GetWantedSha256() == "" {
		return &executorv1.PathState{Path: path, Type: executorv1.PathType_PATH_TYPE_DIRECTORY, Mode: 0o755, Uid: uid(path)}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hashes[path] == "" {
		n.hashes[path] = probe.GetWantedSha256()
	}
	return &executorv1.PathState{
		Path: path, Type: executorv1.PathType_PATH_TYPE_FILE, Mode: 0o644, Owner: "root", Group: "root", Links: 1, Sha256: n.hashes[path],
	}
}

// facts are about as large as those of a virtual machine.
func (n *node) facts() *executorv1.Facts {
	address := fmt.Sprintf("198.19.%d.%d", n.number/256, n.number%256)
	facts := &executorv1.Facts{
		OsId: []byte("debian"), OsVersionId: []byte("12"), Kernel: []byte("6.1.0-18-amd64"), Arch: "amd64",
		Hostname: []byte(n.name), Cpus: 4, MemoryBytes: 8 << 30, Virtualization: []byte("kvm"), Ipv4: address,
		Interfaces: []*executorv1.NetworkInterface{
			{Name: []byte("lo"), Mtu: 65536, Up: true, Addresses: []string{"127.0.0.1/8", "::1/128"}},
			{Name: []byte("eth0"), Mtu: 1500, Up: true, Addresses: []string{address + "/16"}},
		},
	}
	for i := range 20 {
		mount := &executorv1.Mount{Path: []byte("/srv/disk" + strconv.Itoa(i)), Source: []byte("/dev/vda" + strconv.Itoa(i)), Type: []byte("ext4")}
		for option := range strings.SplitSeq("rw,nosuid,nodev,relatime", ",") {
			mount.Options = append(mount.Options, []byte(option))
		}
		facts.Mounts = append(facts.Mounts, mount)
	}
	return facts
}
