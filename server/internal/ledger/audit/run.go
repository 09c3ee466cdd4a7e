package audit

import (
	"fmt"
	"strconv"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// RunStarted records who started a run, unless it only plans. The entry outlasts the run's
// own record, so it says what the run did. It leaves out the values of a task's params.
func RunStarted(tx store.AuditTx, run *suilv1.Run) error {
	var action suilv1.AuditAction
	var what string
	switch {
	case run.GetCommand() != nil:
		action, what = suilv1.AuditAction_AUDIT_ACTION_COMMAND_STARTED, commandLine(run.GetCommand())
	case run.GetFetch() != nil:
		action, what = suilv1.AuditAction_AUDIT_ACTION_FETCH_STARTED, run.GetFetch().GetPath()
	case run.GetMode() != suilv1.RunMode_RUN_MODE_APPLY:
		return nil
	case run.GetTask() != nil:
		action, what = suilv1.AuditAction_AUDIT_ACTION_TASK_STARTED, run.GetTask().GetName()
	default:
		action, what = suilv1.AuditAction_AUDIT_ACTION_APPLY_STARTED, fmt.Sprintf("revision %.12s", run.GetRevision())
	}
	detail := what + " on " + site.DescribeSelector(run.GetTargets())
	if plan := run.GetPlanId(); plan != "" {
		detail += ", by plan " + plan
	}
	if first := run.GetResumedFrom(); first != "" {
		detail += ", resuming " + first
	}
	return store.AuditDetail(tx, run.GetTriggeredBy(), action, run.GetId(), detail)
}

// commandLine quotes each argument whose ends would otherwise be unclear.
func commandLine(call *suilv1.CommandCall) string {
	words := make([]string, len(call.GetArgv()))
	for i, arg := range call.GetArgv() {
		if words[i] = strconv.Quote(arg); arg != "" && words[i] == `"`+arg+`"` && !strings.Contains(arg, " ") {
			words[i] = arg
		}
	}
	if user := call.GetUser(); user != "" {
		words = append(words, "(as "+user+")")
	}
	return strings.Join(words, " ")
}
