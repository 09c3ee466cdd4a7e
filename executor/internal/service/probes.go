package service

import (
	"context"
	"errors"

	"suil.dev/suil/executor/internal/accounts"
	"suil.dev/suil/executor/internal/command"
	"suil.dev/suil/executor/internal/disk"
	"suil.dev/suil/executor/internal/facts"
	"suil.dev/suil/executor/internal/mounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// collector answers the probes of one exchange, which share what they read.
type collector struct {
	disk *disk.Observer
}

func (s *Service) newCollector() *collector {
	return &collector{disk: s.disk.Observer()}
}

func (c *collector) close() {}

func (c *collector) observe(ctx context.Context, probe *executorv1.Probe) (*executorv1.Observation, error) {
	switch probe := probe.GetKind().(type) {
	case *executorv1.Probe_Path:
		state, err := c.disk.Path(ctx, probe.Path)
		return &executorv1.Observation{Kind: &executorv1.Observation_Path{Path: state}}, err
	case *executorv1.Probe_Glob:
		state, err := disk.Glob(probe.Glob)
		return &executorv1.Observation{Kind: &executorv1.Observation_Glob{Glob: state}}, err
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
		state, err := accounts.ObserveUser(ctx, probe.User)
		return &executorv1.Observation{Kind: &executorv1.Observation_User{User: state}}, err
	case *executorv1.Probe_Group:
		state, err := accounts.ObserveGroup(ctx, probe.Group)
		return &executorv1.Observation{Kind: &executorv1.Observation_Group{Group: state}}, err
	case *executorv1.Probe_Mount:
		state, err := mounts.Observe(ctx, probe.Mount)
		return &executorv1.Observation{Kind: &executorv1.Observation_Mount{Mount: state}}, err
	}
	return nil, errors.New("unknown probe")
}
