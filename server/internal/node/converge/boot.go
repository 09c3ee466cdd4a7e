package converge

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

var validBootID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// boot is the boot that a node is in, and the rules on whether the run may end it. It does no I/O with the node.
type boot struct {
	// id is "" if the node has no valid one.
	id string
	// barred is why this run may not reboot the node, or nil.
	barred error
	// futile is [Memory.FutileReboot].
	futile string
	// ended holds the resources that have rebooted the node in this run, and paid those
	// whose stored debt a boot before this run has paid.
	ended, paid map[kind.ID]bool
	// resumes is [Job.Resumes].
	resumes bool
}

// bootID returns the boot id that came with the node's facts, or "" if that is not valid.
func (o *observer) bootID() string {
	id := o.seen[keyOf(kind.FactsProbe())].GetFacts().GetBootId()
	if !validBootID.Match(id) {
		return ""
	}
	return string(id)
}

func newBoot(id string, job Job, login Login, facts *suilv1.Facts) *boot {
	b := &boot{id: id, barred: job.NoReboot, resumes: job.Resumes, ended: make(map[kind.ID]bool), paid: make(map[kind.ID]bool)}
	if login.Confirm == nil || isThisMachine(id, facts) {
		b.barred = fault.Errorf("a run never reboots the machine that it runs on").Hint("reboot it by hand")
	}
	return b
}

// isThisMachine goes by the boot id, which no name, address or clone can confuse. A container
// that shows its host's id counts as that host.
func isThisMachine(bootID string, facts *suilv1.Facts) bool {
	if own, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		return bootID == strings.TrimSpace(string(own))
	}
	own, err := os.ReadFile("/etc/machine-id")
	return err == nil && facts.GetMachineId() == strings.TrimSpace(string(own))
}

// follows reports whether the node is known to have booted since the boot with that id.
func (b *boot) follows(id string) bool { return b.id != "" && id != "" && b.id != id }

// mark stands for a need that the node has in this boot.
func (b *boot) mark(need string, digest kind.Digester) string { return digest(b.id + " " + need) }

// vet returns what becomes of a diff. If it holds a reboot that may not happen now, that is left owed or fails.
func (b *boot) vet(res *resource, refresh kind.Refresh, diff kind.Diff, digest kind.Digester) (kind.Diff, error) {
	res.deferred = false
	if diff.Reboot == nil {
		return diff, nil
	}
	barred := b.barred
	if b.ended[res.id] {
		barred = errors.New("it has rebooted the node once in this run")
	}
	switch need := diff.Reboot.Need; {
	case need != "" && b.futile == b.mark(need, digest):
		return kind.Diff{Notes: []string{futileNote(need)}}, nil
	case diff.Reboot.Demanded && b.resumes && b.paid[res.id] && refresh == kind.NoRefresh:
		return kind.Diff{Notes: []string{"the node has rebooted since the run that this one resumes told it to"}}, nil
	case barred != nil && diff.Reboot.Demanded:
		return kind.Diff{}, barred
	case barred != nil:
		res.deferred = true
		return kind.Diff{Notes: append([]string{fmt.Sprintf("the reboot stays owed: %v", barred)}, diff.Notes...)}, nil
	case b.id == "":
		return kind.Diff{}, errors.New("the node has no valid boot id, so nothing would show that it has rebooted")
	}
	return diff, nil
}

func futileNote(need string) string {
	return "a reboot did not end this need, so Suil will not try another for it: " + need
}

// changedSinceBoot narrows a test for a resource's change to those that still call for a refresh
// of target. One reboot serves for all that was changed before it.
func changedSinceBoot(target kind.Resource, changed func(*resource) bool) func(*resource) bool {
	return func(source *resource) bool { return changed(source) && (!source.beforeBoot || !kind.Reboots(target)) }
}
