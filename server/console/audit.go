package console

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
	"suil.dev/suil/internal/phrase"
)

type auditView struct {
	Search  searchForm
	Action  string
	Actions []option
	Entries []auditLine
	Pager   pager
}

type auditLine struct {
	Time            *timestamppb.Timestamp
	Actor, ActorURL string
	Action          suilv1.AuditAction
	// Overrides says that somebody went past a pause or the policy.
	Overrides       bool
	Subject, Detail []span
}

// A span is a piece of text, which may be an id and a link.
type span struct{ Text, ID, URL string }

func auditScreen(r *request) (response, error) {
	v := auditView{Action: r.param("action"), Search: r.searchForm([]searchInput{
		{Name: "actor", Label: "Who", Example: "alice"},
		{Name: "text", Label: "Mentions", Example: "a node, a run…"},
		{Name: "since", Label: "Since", Example: "7d"},
		{Name: "until", Label: "Before", Example: "2027-01-31"},
	})}
	if v.Action != "" {
		v.Search.Clear = v.Search.Path
	}
	for action := suilv1.AuditAction(1); enumword.Of(action) != ""; action++ {
		v.Actions = append(v.Actions, option{enumword.Of(action), words(action)})
	}
	slices.SortFunc(v.Actions, func(a, b option) int { return strings.Compare(a.Label, b.Label) })

	resp, err := r.listAudit()
	httpStatus, err := v.Search.absorb(err)
	for _, e := range resp.GetEntries() {
		v.Entries = append(v.Entries, auditLine{
			Time: e.GetTime(), Actor: e.GetActor(), ActorURL: r.with("actor", e.GetActor()), Action: e.GetAction(),
			Overrides: e.GetAction() == suilv1.AuditAction_AUDIT_ACTION_POLICY_OVERRIDDEN || e.GetAction() == suilv1.AuditAction_AUDIT_ACTION_PAUSE_OVERRIDDEN,
			Subject:   auditSubject(e), Detail: spans(auditDetail(e)),
		})
	}
	v.Pager = r.pager(resp.GetNextPageToken())
	return page{Title: "Audit", Section: "Audit", Template: "audit", View: v, Status: httpStatus}, err
}

func (r *request) listAudit() (_ *suilv1.ListAuditEntriesResponse, err error) {
	req := &suilv1.ListAuditEntriesRequest{Actor: r.param("actor"), Text: r.param("text"), PageSize: pageSize, PageToken: r.pageToken()}
	if word := r.param("action"); word != "" {
		action := enumword.Parse[suilv1.AuditAction](word)
		if enumword.Of(action) == "" {
			return nil, fault.Invalid.Errorf("there is no action %.60q", word).Hint("choose one from the list")
		}
		req.Actions = append(req.Actions, action)
	}
	if req.Since, err = r.moment("since"); err != nil {
		return nil, err
	}
	if req.Until, err = r.moment("until"); err != nil {
		return nil, err
	}
	return r.api.Audit.ListAuditEntries(r.Context(), req)
}

// moment reads a parameter that is a time in the past. It is nil if there is none.
func (r *request) moment(name string) (*timestamppb.Timestamp, error) {
	text := r.param(name)
	if text == "" {
		return nil, nil
	}
	at, err := input.Moment(text, time.Now())
	if err != nil {
		return nil, fault.Invalid.Errorf("cannot read the time %.60q", text).Hint("%v", err)
	}
	return timestamppb.New(at), nil
}

// auditDetail returns an entry's detail, with the length of a pause as a user writes it: "2h" for the stored "2h0m0s".
func auditDetail(e *suilv1.AuditEntry) string {
	stored, reason, _ := strings.Cut(strings.TrimPrefix(e.GetDetail(), "for "), ": ")
	length, err := time.ParseDuration(stored)
	if err != nil || e.GetAction() != suilv1.AuditAction_AUDIT_ACTION_NODE_PAUSED {
		return e.GetDetail()
	}
	return "for " + phrase.Interval(length) + ": " + reason
}

// auditSubject links an entry's subject to its node or run, if it has one.
func auditSubject(e *suilv1.AuditEntry) []span {
	switch e.GetAction() {
	case suilv1.AuditAction_AUDIT_ACTION_NODE_PAUSED, suilv1.AuditAction_AUDIT_ACTION_NODE_UNPAUSED, suilv1.AuditAction_AUDIT_ACTION_PAUSE_OVERRIDDEN,
		suilv1.AuditAction_AUDIT_ACTION_RESOURCE_DISOWNED, suilv1.AuditAction_AUDIT_ACTION_ORIGINAL_OPENED,
		suilv1.AuditAction_AUDIT_ACTION_ORIGINAL_DELETED, suilv1.AuditAction_AUDIT_ACTION_FETCHED_FILE_OPENED:
		node, _, _ := strings.Cut(e.GetSubject(), " ")
		return []span{{Text: node, URL: nodeURL(node)}, {Text: e.GetSubject()[len(node):]}}
	}
	return spans(e.GetSubject())
}

// spans shortens the ids in a text, and links those of runs.
func spans(text string) (all []span) {
	end := 0
	for _, at := range phrase.LongID.FindAllStringIndex(text, -1) {
		id := text[at[0]:at[1]]
		short := span{Text: phrase.ShortHash(id), ID: id}
		if strings.Contains(id, "-") {
			short = span{Text: phrase.ShortRun(id), ID: id, URL: runURL(id)}
		}
		all, end = append(all, span{Text: text[end:at[0]]}, short), at[1]
	}
	return append(all, span{Text: text[end:]})
}
