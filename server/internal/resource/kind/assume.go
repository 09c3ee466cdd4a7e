package kind

import (
	"math"
	"path"
	"slices"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	// unassigned is the number of an account that is still to be made. No path has it.
	unassigned = math.MaxUint32
	// statusNotFound is the shell's exit status for a program that does not exist.
	statusNotFound = 127
)

// Assume returns the answers to a resource's probes as if the node had what [ErrMissing]
// says that it lacks, brand new. With those a plan can show the rest of the diff, such as the
// content of a file whose owner is still to be made. Such a diff must never be applied.
func Assume(probes []*executorv1.Probe, observed []*executorv1.Observation) []*executorv1.Observation {
	inHome := slices.ContainsFunc(probes, func(p *executorv1.Probe) bool { return p.GetPath().GetHomeOf() != "" })
	assumed := make([]*executorv1.Observation, len(observed))
	for i, probe := range probes {
		assumed[i] = proto.CloneOf(observed[i])
		switch state := assumed[i].GetKind().(type) {
		case *executorv1.Observation_Owner:
			assumeOwner(probe.GetOwner(), state.Owner)
		case *executorv1.Observation_Path:
			assumeHome(probe.GetPath(), state.Path)
		case *executorv1.Observation_User:
			if inHome && !state.User.GetExists() {
				state.User = &executorv1.UserState{Exists: true, Uid: unassigned, Gid: unassigned}
			} else if state.User != nil {
				state.User.UidHolder, state.User.Process = "", 0
			}
		case *executorv1.Observation_Group:
			if probe.GetGroup().GetGid() != "" || probe.GetGroup().GetPrimaryOf() { // It is the resource itself.
				state.Group.GidHolder, state.Group.PrimaryOf = "", nil
			} else if !state.Group.GetExists() {
				state.Group = &executorv1.GroupState{Exists: true, Gid: unassigned}
			}
		case *executorv1.Observation_Unit:
			if state.Unit.GetFileState() == "" && state.Unit.GetLoadState() != "loaded" {
				state.Unit.FileState = state.Unit.GetLoadState()
			}
		case *executorv1.Observation_Sysctl:
			if state.Sysctl.Value == nil {
				state.Sysctl.Value = []byte{}
			}
		case *executorv1.Observation_NftTable:
			if !state.NftTable.GetAvailable() {
				state.NftTable = &executorv1.NftTableState{Available: true, Wanted: []byte(probe.GetNftTable().GetScript())}
			}
		}
	}
	return assumed
}

func assumeOwner(asked *executorv1.OwnerProbe, found *executorv1.OwnerState) {
	if asked.GetOwner() != "" && found.Uid == nil {
		found.Uid = new(uint32(unassigned))
	}
	if asked.GetGroup() != "" && found.Gid == nil {
		found.Gid = new(uint32(unassigned))
	}
}

// assumeHome gives a user who has no home an empty one.
func assumeHome(asked *executorv1.PathProbe, found *executorv1.PathState) {
	if asked.GetHomeOf() == "" {
		return
	}
	if found.GetPath() == "" {
		found.Path = path.Join("~"+asked.GetHomeOf(), asked.GetPath())
	}
	if asked.GetPath() == "." && found.GetType() == typeAbsent {
		found.Type = typeDirectory
	}
}

// LacksProgram reports whether a condition could not run. It then says nothing of what it
// will answer once its program, user or directory is there.
func LacksProgram(observed []*executorv1.Observation) bool {
	return slices.ContainsFunc(observed, func(o *executorv1.Observation) bool {
		return o.GetCommand().GetMissing() != "" || o.GetCommand().GetStatus() == statusNotFound
	})
}
