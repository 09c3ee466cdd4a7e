package audit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// RunTx is the part of a transaction that an entry about a run needs. It must have the run and its nodes.
type RunTx interface {
	store.AuditTx
	Run(id string) (*storev1.Run, error)
	RunNodes(run string, page store.Page[int32]) ([]*storev1.RunNode, error)
}

// Run records what somebody did about a run.
func Run(tx RunTx, actor string, action suilv1.AuditAction, id, detail string) error {
	entry := store.NewAuditEntry(actor, action, id, detail)
	if err := addReach(tx, entry); err != nil {
		return err
	}
	return tx.PutAuditEntry(entry)
}

// addReach gives an entry what it is searched by: where the run that is its subject goes, and with what.
func addReach(tx RunTx, entry *suilv1.AuditEntry) error {
	record, err := tx.Run(entry.GetSubject())
	if err != nil {
		return err
	}
	nodes, err := tx.RunNodes(entry.GetSubject(), store.Page[int32]{Limit: math.MaxInt})
	for _, node := range nodes {
		entry.Nodes = append(entry.Nodes, node.GetNode())
	}
	slices.Sort(entry.GetNodes())
	entry.NodeCount, entry.Environments = int32(len(nodes)), record.GetEnvironments()
	entry.Revision, entry.Commit = record.GetInfo().GetRevision(), record.GetInfo().GetCommit()
	return err
}

// RunStarted records who started a run, unless it only plans. The entry outlasts the run's
// own record, so it says what the run did. It leaves out the values of a task's params.
func RunStarted(tx RunTx, run *suilv1.Run) error {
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
	entry := store.NewAuditEntry(run.GetTriggeredBy(), action, run.GetId(), "")
	if err := addReach(tx, entry); err != nil {
		return err
	}
	entry.Detail = what + " on " + describeReach(run.GetTargets(), entry)
	if plan := run.GetPlanId(); plan != "" {
		entry.Detail += ", by plan " + plan
	}
	if first := run.GetResumedFrom(); first != "" {
		entry.Detail += ", resuming " + first
	}
	return tx.PutAuditEntry(entry)
}

// describeReach returns a text such as "web1, web2 (staging)" or "40 nodes of role web (production)".
// The targets alone would not do: an environment, a plan or the policy may have narrowed them.
func describeReach(targets *suilv1.Selector, entry *suilv1.AuditEntry) string {
	const maxNamed = 3
	text := strings.Join(entry.GetNodes(), ", ")
	if n := entry.GetNodeCount(); n == 0 || n > maxNamed {
		if text = fmt.Sprintf("%d nodes", n); proto.Size(targets) > 0 {
			text += " of " + site.DescribeSelector(targets)
		}
	}
	if in := entry.GetEnvironments(); len(in) > 0 {
		text += " (" + strings.Join(in, ", ") + ")"
	}
	return text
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
