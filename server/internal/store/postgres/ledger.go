package postgres

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// selectRows is followed by further conditions, whose arguments start at $2.
const selectRows = `SELECT run.id::text, resource_id::text, machine.name, tool, trigger, triggered_by, config_revision, noop,
		started_at, finished_at, coalesce(status, ''), resources_total, resources_changed, resources_failed,
		coalesce(report_ref, ''), coalesce(external_ref, ''),
		coalesce(failure_reason, ''), failure_message, coalesce(failure_hint, ''),
		coalesce(site_revision, ''), coalesce(site_commit, ''), coalesce(plan_id, ''), partial, coalesce(action, '')
	FROM convergence_runs AS run JOIN resources AS machine ON machine.id = resource_id
	WHERE run.account_id = $1 `

func (t *tx) rows(conditions string, args ...any) (rows []*suilv1.ConvergenceRun, err error) {
	t.query(selectRows+conditions, append([]any{t.account}, args...), func(from pgx.Row) error {
		row := &suilv1.ConvergenceRun{AccountId: t.account.String()}
		rows = append(rows, row)
		return scanRow(from, row)
	})
	return rows, t.err
}

func scanRow(from pgx.Row, row *suilv1.ConvergenceRun) error {
	var (
		tool, trigger, status, reason, hint string
		message                             pgtype.Text
		started                             time.Time
		finished                            *time.Time
	)
	err := from.Scan(&row.Id, &row.ResourceId, &row.Node, &tool, &trigger, &row.TriggeredBy, &row.ConfigRevision, &row.Noop,
		&started, &finished, &status, &row.ResourcesTotal, &row.ResourcesChanged, &row.ResourcesFailed,
		&row.ReportRef, &row.ExternalRef, &reason, &message, &hint, &row.SiteRevision, &row.SiteCommit, &row.PlanId, &row.Partial, &row.Action)
	row.Tool, row.Trigger, row.Status = enumword.Parse[suilv1.Tool](tool), enumword.Parse[suilv1.Trigger](trigger), enumword.Parse[suilv1.ConvergenceStatus](status)
	row.StartedAt = timestamppb.New(started)
	if finished != nil {
		row.FinishedAt = timestamppb.New(*finished)
	}
	if reason != "" || message.Valid {
		row.Failure = &suilv1.Failure{Reason: enumword.Parse[suilv1.FailureReason](reason), Message: message.String, Hint: hint}
	}
	return err
}

func (t *tx) Row(id string) (*suilv1.ConvergenceRun, error) {
	rows, err := t.rows(`AND run.id = $2`, asUUID(id))
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("row %w", store.ErrNotFound)
	}
	return rows[0], nil
}

func (t *tx) MachineRows(machine string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	const order = ` ORDER BY started_at DESC, run.id DESC LIMIT $3`
	if page.After == "" {
		return t.rows(`AND resource_id = $2`+order, asUUID(machine), page.Limit)
	}
	last, err := t.Row(page.After)
	if err != nil {
		return nil, err
	}
	return t.rows(`AND resource_id = $2 AND (started_at, run.id) < ($4, $5)`+order,
		asUUID(machine), page.Limit, last.GetStartedAt().AsTime(), last.GetId())
}

func (t *tx) OldRows(machine string, before time.Time, limit int) ([]*suilv1.ConvergenceRun, error) {
	return t.rows(`AND resource_id = $2 AND started_at < $3 ORDER BY started_at, run.id LIMIT $4`, asUUID(machine), before, limit)
}

func (t *tx) JobRows(job string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	if strings.ContainsRune(job, 0) || !utf8.ValidString(job) { // No text column can hold it.
		return nil, nil
	}
	return t.rows(`AND external_ref = $2 AND run.id > $3 ORDER BY run.id LIMIT $4`, job, asUUID(page.After), page.Limit)
}

func (t *tx) Rows(page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	before := uuid.Max
	if page.After != "" {
		before = asUUID(page.After)
	}
	return t.rows(`AND run.id < $2 ORDER BY run.id DESC LIMIT $3`, before, page.Limit)
}

func (t *tx) addMachine(id, name string) {
	t.queue(`INSERT INTO resources (id, account_id, name) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, id, t.account, name)
}

func (t *tx) WriteRow(row *suilv1.ConvergenceRun) error {
	finished := pgtype.Timestamptz{Time: row.GetFinishedAt().AsTime(), Valid: row.GetFinishedAt() != nil}
	message := pgtype.Text{String: row.GetFailure().GetMessage(), Valid: row.GetFailure() != nil}
	t.addMachine(row.GetResourceId(), row.GetNode())
	t.queue(`INSERT INTO convergence_runs (id, account_id, resource_id, started_at, external_ref, `+editable+`)
		VALUES ($1, $2, $3, $4, nullif($5, ''), `+edits+`)
		ON CONFLICT (id) DO UPDATE SET (`+editable+`) = (`+edits+`) WHERE convergence_runs.account_id = $2`,
		row.GetId(), t.account, row.GetResourceId(), row.GetStartedAt().AsTime(), row.GetExternalRef(),
		enumword.Of(row.GetTool()), enumword.Of(row.GetTrigger()), row.GetTriggeredBy(), row.GetConfigRevision(), row.GetNoop(),
		finished, enumword.Of(row.GetStatus()), row.ResourcesTotal, row.ResourcesChanged, row.ResourcesFailed, row.GetReportRef(),
		enumword.Of(row.GetFailure().GetReason()), message, row.GetFailure().GetHint(),
		row.GetSiteRevision(), row.GetSiteCommit(), row.GetPlanId(), row.GetPartial(), row.GetAction())
	return t.err
}

func (t *tx) EraseRow(row *suilv1.ConvergenceRun) error {
	t.queue(`DELETE FROM convergence_runs WHERE account_id = $1 AND id = $2`, t.account, row.GetId())
	return t.err
}

// The columns that a row may change until it has finished, and their values in WriteRow.
const (
	editable = `tool, trigger, triggered_by, config_revision, noop,
		finished_at, status, resources_total, resources_changed, resources_failed, report_ref,
		failure_reason, failure_message, failure_hint,
		site_revision, site_commit, plan_id, partial, action`
	edits = `$6, $7, $8, $9, $10,
		$11, nullif($12, ''), $13, $14, $15, nullif($16, ''),
		nullif($17, ''), $18, nullif($19, ''),
		nullif($20, ''), nullif($21, ''), nullif($22, ''), $23, nullif($24, '')`
)

// asUUID returns the nil UUID, which no record has, for text that is not a UUID.
func asUUID(s string) uuid.UUID {
	id, err := uuid.Parse(s)
	if err != nil {
		return uuid.Nil
	}
	return id
}

func (t *tx) WriteUsageEvent(u *storev1.Usage) error {
	machine := ledgerrow.MachineID(t.account, u.GetNode())
	t.addMachine(machine, u.GetNode())
	t.queue(`INSERT INTO usage_events (id, account_id, resource_id, meter, period_start, period_end)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		u.GetEventId(), t.account, machine, store.ManagedNodeMeter, u.GetPeriodStart().AsTime(), u.GetPeriodEnd().AsTime())
	return t.err
}

func (t *tx) UsageEvents(period time.Time) (n int, _ error) {
	t.query(`SELECT count(*) FROM usage_events WHERE account_id = $1 AND meter = $2 AND period_start = $3`,
		[]any{t.account, store.ManagedNodeMeter, period}, func(from pgx.Row) error { return from.Scan(&n) })
	return n, t.err
}
