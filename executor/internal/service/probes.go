package service

import (
	"context"
	"errors"

	"suil.dev/suil/executor/internal/accounts"
	"suil.dev/suil/executor/internal/command"
	"suil.dev/suil/executor/internal/disk"
	"suil.dev/suil/executor/internal/facts"
	"suil.dev/suil/executor/internal/kernel"
	"suil.dev/suil/executor/internal/mounts"
	"suil.dev/suil/executor/internal/nft"
	"suil.dev/suil/executor/internal/packages"
	"suil.dev/suil/executor/internal/references"
	"suil.dev/suil/executor/internal/systemd"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// collector answers the probes of one exchange, which share what they read.
type collector struct {
	accounts accounts.Observer
	disk     *disk.Observer
	packages packages.Observer
	systemd  systemd.Client
	sysctl   kernel.SysctlObserver
}

func (s *Service) newCollector() *collector {
	return &collector{disk: s.disk.Observer()}
}

func (c *collector) close() {
	c.packages.Close()
	c.systemd.Close()
}

func (c *collector) observe(ctx context.Context, probe *executorv1.Probe) (*executorv1.Observation, error) {
	switch probe := probe.GetKind().(type) {
	case *executorv1.Probe_Path:
		state, err := c.disk.Path(ctx, probe.Path)
		return &executorv1.Observation{Kind: &executorv1.Observation_Path{Path: state}}, err
	case *executorv1.Probe_Glob:
		state, err := disk.Glob(probe.Glob)
		return &executorv1.Observation{Kind: &executorv1.Observation_Glob{Glob: state}}, err
	case *executorv1.Probe_Marks:
		state, err := disk.Marks(probe.Marks)
		return &executorv1.Observation{Kind: &executorv1.Observation_Marks{Marks: state}}, err
	case *executorv1.Probe_References:
		state, err := references.Observe(ctx, probe.References)
		return &executorv1.Observation{Kind: &executorv1.Observation_References{References: state}}, err
	case *executorv1.Probe_Owner:
		state, err := disk.Owner(ctx, probe.Owner)
		return &executorv1.Observation{Kind: &executorv1.Observation_Owner{Owner: state}}, err
	case *executorv1.Probe_Command:
		state, err := command.Observe(ctx, probe.Command)
		return &executorv1.Observation{Kind: &executorv1.Observation_Command{Command: state}}, err
	case *executorv1.Probe_Facts:
		state, err := facts.Collect()
		return &executorv1.Observation{Kind: &executorv1.Observation_Facts{Facts: state}}, err
	case *executorv1.Probe_User:
		state, err := c.accounts.User(ctx, probe.User)
		return &executorv1.Observation{Kind: &executorv1.Observation_User{User: state}}, err
	case *executorv1.Probe_Group:
		state, err := c.accounts.Group(ctx, probe.Group)
		return &executorv1.Observation{Kind: &executorv1.Observation_Group{Group: state}}, err
	case *executorv1.Probe_Mount:
		state, err := mounts.Observe(ctx, probe.Mount)
		return &executorv1.Observation{Kind: &executorv1.Observation_Mount{Mount: state}}, err
	case *executorv1.Probe_Package:
		state, err := c.packages.Observe(ctx, probe.Package)
		return &executorv1.Observation{Kind: &executorv1.Observation_Package{Package: state}}, err
	case *executorv1.Probe_PackageList:
		state, err := c.packages.List(ctx, probe.PackageList)
		return &executorv1.Observation{Kind: &executorv1.Observation_PackageList{PackageList: state}}, err
	case *executorv1.Probe_Transaction:
		state, err := c.packages.Preview(ctx, probe.Transaction)
		return &executorv1.Observation{Kind: &executorv1.Observation_Transaction{Transaction: state}}, err
	case *executorv1.Probe_Unit:
		state, err := c.systemd.Observe(ctx, probe.Unit)
		return &executorv1.Observation{Kind: &executorv1.Observation_Unit{Unit: state}}, err
	case *executorv1.Probe_Sysctl:
		state, err := c.sysctl.Observe(probe.Sysctl)
		return &executorv1.Observation{Kind: &executorv1.Observation_Sysctl{Sysctl: state}}, err
	case *executorv1.Probe_NftTable:
		state, err := nft.Observe(ctx, probe.NftTable)
		return &executorv1.Observation{Kind: &executorv1.Observation_NftTable{NftTable: state}}, err
	}
	return nil, errors.New("unknown probe")
}
