package api

import (
	"context"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// An opening is the audit entry for an answer that only an admin may read. The gate
// records it before any of the answer leaves, and not at all for a call that fails first.
type opening struct {
	action          suilv1.AuditAction
	subject, detail string
	recorded        bool
}

// openingOf returns nil for a request that opens nothing. An original is audited where it is read.
func openingOf(req proto.Message, named *suilv1.Run) *opening {
	const sensitive = suilv1.AuditAction_AUDIT_ACTION_SENSITIVE_OPENED
	switch req := req.(type) {
	case *suilv1.WatchRunRequest:
		if req.GetShowSensitive() {
			return &opening{action: sensitive, subject: req.GetRunId(), detail: "the events"}
		}
	case *suilv1.GetReportRequest:
		if req.GetShowSensitive() {
			return &opening{action: sensitive, subject: req.GetRunId(), detail: "the report of " + req.GetNode()}
		}
	case *suilv1.RenderFileRequest:
		if req.GetShowSensitive() {
			return &opening{action: sensitive, subject: req.GetNode() + " " + req.GetPath(), detail: "the rendered file"}
		}
	case *suilv1.ListCommandResultsRequest:
		return &opening{action: sensitive, subject: req.GetRunId(), detail: "the command's output"}
	case *suilv1.ReadFetchedFileRequest:
		return &opening{action: suilv1.AuditAction_AUDIT_ACTION_FETCHED_FILE_OPENED, subject: req.GetNode() + " " + named.GetFetch().GetPath(), detail: "by run " + req.GetRunId()}
	case *suilv1.InspectNodesRequest:
		return &opening{action: suilv1.AuditAction_AUDIT_ACTION_NODES_INSPECTED, subject: site.DescribeSelector(req.GetTargets()), detail: strings.Join(req.GetResources(), " ")}
	}
	return nil
}

// record stores the entry once. It does nothing for a nil opening.
func (o *opening) record(ctx context.Context, s store.Store) error {
	if o == nil || o.recorded {
		return nil
	}
	err := s.Update(ctx, func(tx store.Tx) error {
		return store.AuditDetail(tx, callerOf(ctx).GetActor(), o.action, o.subject, o.detail)
	})
	o.recorded = err == nil
	return err
}
