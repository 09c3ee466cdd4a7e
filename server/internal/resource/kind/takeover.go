package kind

import (
	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
)

// EmptySHA256 is the hash of a file with nothing in it.
const EmptySHA256 = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

// Loss is the attribute of every kind that can overwrite or remove a file of any size.
type Loss struct {
	AllowLoss bool `attr:"allow_loss,meta" doc:"Go ahead even where the old content is too large to keep as an [original](removing.md#originals)."`
}

func (l Loss) allowsLoss() bool { return l.AllowLoss }

// RefuseLoss returns why r may not destroy a file of which no original can be kept, or nil if
// the site has asked for that. What is declared absent is meant to go.
func RefuseLoss(r Resource, name string) error {
	if isAbsent(r) || ask(r, destroyer.allowsLoss) {
		return nil
	}
	hint := "move it away"
	if has[destroyer](r) {
		hint += ", or say allow_loss = True (allow_loss: yes in an entry of files) if it may go"
	}
	return mendedBy(fault.Errorf("%s would be lost, since the old content is too large to keep as an original", name).Hint("%s", hint))
}

// Write is what a diff does to the content at one path.
type Write struct {
	// Path is resolved. Declared is the name that it was asked for by, if it was.
	Path, Declared string
	// Found is the file as it was observed, if it was. It need not have a hash. Its content is only what may be kept.
	Found *executorv1.PathState
	// Existed says that a regular file is there, whose content is lost.
	Existed bool
	// Partly says that only a part of the file changes, and Removes that the file goes.
	Partly, Removes bool
	// Shown says that the changes have a diff, from which the old content can be had again.
	Shown bool
}

// Writes returns what the diff of r does to content, in order.
func Writes(r Resource, probes []*executorv1.Probe, observed []*executorv1.Observation, d Diff) (writes []Write) {
	if !d.Changed() {
		return nil
	}
	shown := make(map[string]bool)
	for _, change := range d.Changes {
		if change.GetDiff() != "" {
			shown[change.GetBefore()] = true
		}
	}
	byPath := make(map[string]Write)
	for i, observation := range observed {
		if found := observation.GetPath(); found.GetType() == typeFile {
			w := Write{Path: found.GetPath(), Found: found, Shown: found.GetSha256() != "" && shown[shortHash(found.GetSha256())]}
			if asked := probes[i].GetPath(); asked.GetHomeOf() == "" && asked.GetPath() != w.Path {
				w.Declared = asked.GetPath()
			}
			byPath[w.Path] = w
		}
	}
	for _, op := range d.Operations {
		if change := op.GetChangePath(); change.GetBecomes() != nil {
			w := byPath[change.GetPath()]
			w.Path, w.Existed = change.GetPath(), change.GetExpect().GetType() == typeFile
			w.Partly, w.Removes = has[coauthor](r) && change.GetFile() != nil, change.GetAbsent()
			if kept, partial := d.Originals[w.Path]; partial {
				w.Found = proto.CloneOf(w.Found)
				w.Found.Content, w.Found.Size = kept, int64(len(kept))
			}
			writes = append(writes, w)
		}
		if op.GetRemoveUser() == nil {
			continue
		}
		for _, observation := range observed { // The paths that a user who is to go asks about are its crontab.
			if w, found := byPath[observation.GetPath().GetPath()]; found {
				w.Existed, w.Removes = true, true
				writes = append(writes, w)
			}
		}
	}
	return writes
}

// Wrote returns the digest of the content that Suil last wrote to each of a record's files, by path.
func Wrote(a *Applied) map[string]string {
	digests := make(map[string]string)
	for _, t := range a.GetTraces() {
		if t.GetKind() == traceFile && t.GetOrigin() >= rewritten {
			digests[t.GetName()] = t.GetDigest()
		}
	}
	return digests
}

// Disclaim records that Suil is no longer known to have created anything of a resource.
func Disclaim(a *Applied) {
	for _, t := range a.GetTraces() {
		t.Origin = unrecorded
	}
}
