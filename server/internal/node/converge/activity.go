package converge

import (
	"math"
	"slices"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// activity is when a run was at work on its node, and where. It tells from a file's change
// time whether the run can have written that file. All its times are the node's.
type activity struct {
	// clock is the latest time that the node is known to have reached.
	clock int64
	// spans holds the times of the operations that do not say which files they write, oldest first.
	spans []span
	// paths holds how the other operations left their paths. The change time is the latest possible.
	paths map[string]kind.Version
}

// span is a time in which a resource's operation ran. Without a resource, anything may have.
type span struct {
	by       kind.Resource
	from, to int64
}

// endless ends a span that lasts until the next operation.
const endless = math.MaxInt64

// deed is an operation that was tried.
type deed struct {
	by        kind.Resource
	operation *executorv1.Operation
	result    *executorv1.Result
}

func newActivity() *activity { return &activity{paths: make(map[string]kind.Version)} }

// add takes account of operations, in the order that they ran.
func (a *activity) add(deeds []deed) {
	for _, d := range deeds {
		from, to := d.result.GetStarted(), d.result.GetEnded()
		if last := len(a.spans) - 1; last >= 0 && a.spans[last].to == endless {
			a.spans[last].to = from
		}
		switch op := d.operation.GetKind().(type) {
		case *executorv1.Operation_BeginSet, *executorv1.Operation_EndSet: // A validator changes nothing.
		case *executorv1.Operation_Check:
			a.await(to)
		case *executorv1.Operation_ChangePath:
			if d.result.GetStatus() == executorv1.Status_STATUS_DONE {
				a.paths[op.ChangePath.GetPath()] = kind.Version{Changed: to, SHA256: op.ChangePath.GetFile().GetSha256()}
			}
		default:
			a.spans = append(a.spans, span{d.by, from, to})
		}
		a.clock = to
	}
}

// await stretches the latest span that may have started a process. A check is
// how a site waits for that, as for a service that writes its files as it comes up.
func (a *activity) await(until int64) {
	for i, s := range slices.Backward(a.spans) {
		if !kind.Confined(s.by) {
			a.spans[i].to = until
			return
		}
	}
}

// loseSight says that the run is at work where no operation times it, as in a hook or a reboot.
func (a *activity) loseSight() {
	if last := len(a.spans) - 1; last < 0 || a.spans[last].to != endless {
		a.spans = append(a.spans, span{from: a.clock, to: endless})
	}
}

// wrote reports whether a file holds just what the run sent.
func (a *activity) wrote(path string, now kind.Version) bool {
	return now.SHA256 != "" && a.paths[path].SHA256 == now.SHA256
}

// explains reports whether the run can have changed a path at that time.
func (a *activity) explains(path string, changed int64) bool {
	latest := changed
	if second := int64(time.Second); changed%second == 0 { // Some file systems keep only seconds.
		latest += second - 1
	}
	return changed <= a.paths[path].Changed || slices.ContainsFunc(a.spans, func(s span) bool {
		return s.from <= latest && changed <= s.to && kind.MayWrite(s.by, path)
	})
}
