package login

import (
	"context"
	"errors"
	"net"
)

// IsRefused reports whether an error says that sshd accepted none of the keys, or denied the account.
func IsRefused(err error) bool { return errors.Is(err, errRefused) || errors.Is(err, errDropped) }

// DialOver logs in as Dial does, but over a connection that is already open.
func (d *Dialer) DialOver(ctx context.Context, r Request, conn net.Conn) (*Client, error) {
	h, err := d.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	keys, err := d.keys.gather(h)
	if err != nil {
		return nil, err
	}
	defer keys.close()
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	return d.handshake(ctx, h, func(context.Context) (net.Conn, error) { return conn, nil }, keys)
}
