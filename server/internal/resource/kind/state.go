package kind

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"slices"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Overwritten returns a hash of all that a diff would overwrite or remove, whether or not
// its changes show that. What the diff leaves alone, such as the entries that a purge keeps,
// does not count. It returns "" if there is nothing.
//
// The hash can test a guess at a file's content, so it must be neither shown nor stored.
func Overwritten(observed []*executorv1.Observation, d Diff) string {
	if !d.Changed() {
		return ""
	}
	h := sha256.New()
	for _, change := range d.Changes {
		if change.GetAttribute() != "content" || d.Parts == nil { // It has the hash of the whole file.
			fmt.Fprintf(h, "%q %q\n", change.GetAttribute(), change.GetBefore())
		}
	}
	paths, onlyPaths := pathsIn(observed), true
	for _, op := range d.Operations {
		change := op.GetChangePath()
		switch part, shared := d.Parts[change.GetPath()]; {
		case change == nil:
			onlyPaths = false
		case shared:
			fmt.Fprintf(h, "%q %q\n", change.GetPath(), part)
		default:
			writeReplaced(h, change, paths[change.GetPath()])
		}
		if op.GetRemoveUser() != nil { // The crontab goes too.
			fmt.Fprintf(h, "%q\n", AtStake(observed))
		}
	}
	if !onlyPaths {
		encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(subject(observed, d)) // It was just unmarshalled.
		h.Write(encoded)
	}
	return string(h.Sum(nil))
}

// Version tells apart the contents that a path has had.
type Version struct {
	// Changed is the change time, in nanoseconds since 1970.
	Changed int64
	// SHA256 is "" if the path was not hashed.
	SHA256 string
}

func versionOf(found *executorv1.PathState) Version {
	return Version{found.GetCtime(), found.GetSha256()}
}

// Same reports whether two versions of a path are known to have one content.
func (v Version) Same(other Version) bool {
	if v.SHA256 != "" && other.SHA256 != "" {
		return v.SHA256 == other.SHA256
	}
	return v.Changed == other.Changed
}

// Losses returns the paths whose content a diff would overwrite or remove.
// Adding to the end of a file loses nothing, and nor does removing an empty directory.
func Losses(observed []*executorv1.Observation, d Diff) map[string]Version {
	if !d.Changed() {
		return nil
	}
	paths, lost := pathsIn(observed), make(map[string]Version)
	for _, op := range d.Operations {
		change := op.GetChangePath()
		switch found := paths[change.GetPath()]; {
		case change.GetBecomes() == nil, found.GetType() == typeAbsent, found.GetType() == typeDirectory:
		case found.GetHasContent() && change.GetFile() != nil && bytes.HasPrefix(change.GetFile().GetData(), found.GetContent()):
		default:
			lost[change.GetPath()] = versionOf(found)
		}
	}
	return lost
}

// Found returns the resolved paths at which the observations found something, with their entries.
func Found(observed []*executorv1.Observation) map[string]Version {
	found := make(map[string]Version)
	for p, state := range pathsIn(observed) {
		if state.GetType() != typeAbsent {
			found[p] = versionOf(state)
		}
	}
	return found
}

// AtStake is [Overwritten] for a resource that has no diff yet: every path that it observed counts.
func AtStake(observed []*executorv1.Observation) string {
	h := sha256.New()
	for _, observation := range observed {
		if found := observation.GetPath(); found != nil {
			fmt.Fprintln(h, found.GetType(), found.GetMode(), found.GetUid(), found.GetGid(), stamp(found))
			for _, e := range found.GetEntries() {
				fmt.Fprintf(h, "%q %d\n", e.GetPath(), stamp(entryState(e)))
			}
		}
	}
	return string(h.Sum(nil))
}

// writeReplaced describes what an operation takes away from a path. Type and content come from
// the operation, since an edit starts from the file as earlier edits will leave it.
func writeReplaced(w io.Writer, change *executorv1.ChangePath, found *executorv1.PathState) {
	expect := change.GetExpect()
	if expect.GetType() == typeAbsent {
		fmt.Fprintln(w, "nothing")
		return
	}
	fmt.Fprintf(w, "%q %v %q %q\n", change.GetPath(), expect.GetType(), expect.GetSha256(), found.GetTarget())
	if change.GetBecomes() != nil && expect.GetSha256() == "" && found.GetTarget() == "" {
		fmt.Fprintln(w, "stamp", stamp(found))
	}
	if set := change.GetMetadata(); set != nil {
		if set.Uid != nil {
			fmt.Fprintln(w, "uid", found.GetUid())
		}
		if set.Gid != nil {
			fmt.Fprintln(w, "gid", found.GetGid())
		}
		if set.Mode != nil {
			fmt.Fprintln(w, "mode", found.GetMode())
		}
	}
}

// stamp stands for content that was not hashed. A directory's content is its entries.
func stamp(found *executorv1.PathState) int64 {
	if found.GetType() == typeDirectory {
		return 0
	}
	return found.GetCtime()
}

// pathsIn returns the observed paths and their entries, by resolved path.
func pathsIn(observed []*executorv1.Observation) map[string]*executorv1.PathState {
	paths := make(map[string]*executorv1.PathState)
	for _, observation := range observed {
		if found := observation.GetPath(); found != nil {
			paths[found.GetPath()] = found
			for _, e := range found.GetEntries() {
				paths[path.Join(found.GetPath(), e.GetPath())] = entryState(e)
			}
		}
	}
	return paths
}

func entryState(e *executorv1.DirectoryEntry) *executorv1.PathState {
	return &executorv1.PathState{
		Type: e.GetType(), Ctime: e.GetCtime(), Mode: e.GetMode(), Uid: e.GetUid(), Gid: e.GetGid(), Links: e.GetLinks(), Inode: e.GetInode(),
	}
}

// subject returns the state of the thing that a resource manages, where its changes may not
// tell all of it. A kind asks about that thing before any other, such as a user's groups.
// Only the removal of an account overwrites all of it.
func subject(observed []*executorv1.Observation, d Diff) proto.Message {
	removes := slices.ContainsFunc(d.Changes, func(c *suilv1.Change) bool {
		return c.GetAttribute() == "state" && c.GetAfter() == string(Absent)
	})
	for _, observation := range observed {
		switch state := observation.GetKind().(type) {
		case *executorv1.Observation_User:
			switch {
			case removes:
				return state.User
			case d.Creates:
				return state.User.GetWantedHome()
			}
			return &executorv1.UserState{Uid: state.User.GetUid(), PasswordHash: state.User.GetPasswordHash()}
		case *executorv1.Observation_Group:
			if removes {
				return state.Group
			}
			return nil
		case *executorv1.Observation_Mount:
			return state.Mount.GetMount()
		case *executorv1.Observation_NftTable:
			return &executorv1.NftTableState{Live: state.NftTable.GetLive()}
		case *executorv1.Observation_Transaction:
			return &executorv1.TransactionState{Moves: state.Transaction.GetMoves()}
		case *executorv1.Observation_Package:
			return &executorv1.PackageState{Installed: state.Package.GetInstalled(), Upgrade: state.Package.GetUpgrade()}
		}
	}
	return nil
}
