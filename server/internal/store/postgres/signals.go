package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// label returns the account's id in a form that can name a channel or a queue.
func (s *Store) label() string {
	return "suil_" + strings.ReplaceAll(s.account.String(), "-", "")
}

// notify signals topics to every server of the account, when t commits.
func (s *Store) notify(t *tx, topics []string) {
	if len(topics) > 0 {
		t.queue(`SELECT pg_notify($1, topic) FROM unnest($2::text[]) AS topic`, s.label(), slices.Compact(topics))
	}
}

func (s *Store) newListener(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+s.label()); err != nil {
		_ = conn.Close(ctx) // It has failed already.
		return nil, err
	}
	return conn, nil
}

// listen passes notifications on to this server's subscribers until ctx is done.
func (s *Store) listen(ctx context.Context, conn *pgx.Conn) {
	for {
		err := s.relay(ctx, conn)
		_ = conn.Close(ctx) // It has failed already.
		if ctx.Err() != nil {
			return
		}
		s.log.WarnContext(ctx, "the database is unreachable", "error", err)
		conn, err = backoff.Retry(ctx, func() (*pgx.Conn, error) { return s.newListener(ctx) },
			backoff.WithBackOff(backoff.NewConstantBackOff(retryPause)), backoff.WithMaxElapsedTime(forever))
		if err != nil {
			return
		}
		s.log.InfoContext(ctx, "the database is reachable again")
		s.SendAll() // Notifications sent in the meantime were lost.
	}
}

// relay passes notifications on until the connection fails. It pings an idle connection once per lease.
func (s *Store) relay(ctx context.Context, conn *pgx.Conn) error {
	for {
		waiting, cancel := context.WithTimeout(ctx, s.lease)
		notification, err := conn.WaitForNotification(waiting)
		cancel()
		switch {
		case err == nil:
			s.Send(notification.Payload)
			continue
		case ctx.Err() != nil || !pgconn.Timeout(err):
			return err
		}
		trying, cancel := context.WithTimeout(ctx, connectTimeout)
		err = conn.Ping(trying)
		cancel()
		if err != nil {
			return err
		}
	}
}
