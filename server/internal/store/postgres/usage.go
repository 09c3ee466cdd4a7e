package postgres

import (
	"time"

	"github.com/jackc/pgx/v5"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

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
