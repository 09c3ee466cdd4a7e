package postgres

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// label is the account as part of an identifier: a channel's or a queue's name.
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
		if ctx.Err() == nil {
			s.log.WarnContext(ctx, "the database is out of reach", "error", err)
		}
		for conn = nil; conn == nil; conn, _ = s.newListener(ctx) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(retryPause):
			}
		}
		s.log.InfoContext(ctx, "the database is back")
		s.SendAll() // What was notified meanwhile is lost.
	}
}

// relay returns when the connection fails. A silent one is tried once a lease.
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
