package rollout

import (
	"cmp"
	"context"
	"errors"
)

var errUnattendedReboot = errors.New("a run that nobody started reboots only with schedule.reboot")

// rebootBar returns why the job may not reboot its node, or nil. Like the rest of a
// node's schedule, the setting comes from the current revision and not from the hold.
func (j *nodeJob) rebootBar(ctx context.Context) (bar, err error) {
	record := j.target.record
	if !j.target.isScheduled() && !record.GetAutomatic() {
		return nil, nil
	}
	current, err := j.run.library.Open(ctx, cmp.Or(record.GetScheduledUnder(), record.GetInfo().GetRevision()))
	if err != nil {
		return nil, err
	}
	node, err := nodeOf(current, j.name)
	if err != nil || node.Schedule != nil && node.Schedule.Reboot {
		return nil, err
	}
	return errUnattendedReboot, nil
}
