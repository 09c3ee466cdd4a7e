// Package systemd reads the state of units over D-Bus, and changes it with systemctl.
package systemd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/godbus/dbus/v5"

	"suil.dev/suil/executor/internal/image"
)

const (
	busName     = "org.freedesktop.systemd1"
	managerPath = "/org/freedesktop/systemd1"
	// callTimeout outlasts a daemon-reload, during which systemd answers nothing.
	callTimeout = 90 * time.Second
)

// Running reports whether systemd manages the node.
func Running() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil && !image.Active()
}

// A Client connects to systemd when it is first used. The zero value is ready.
type Client struct {
	conn *dbus.Conn
	// links is read once, and holds the result of readLinks.
	links map[string][]string
}

// Close ends the connection, if there is one.
func (c *Client) Close() {
	if c.conn != nil {
		c.conn.Close()
	}
}

func connect(ctx context.Context) (*dbus.Conn, error) {
	if !Running() {
		return nil, errors.New("the node does not run systemd")
	}
	auth := dbus.AuthExternal(strconv.Itoa(os.Geteuid()))
	if os.Geteuid() != 0 {
		return dbus.Connect("unix:path=/run/dbus/system_bus_socket", dbus.WithAuth(auth))
	}
	// Root has a socket of its own, which works while the bus is down.
	conn, err := dbus.Dial("unix:path=/run/systemd/private")
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := conn.Auth([]dbus.Auth{auth}); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, greet(ctx, conn)
}

// greet pings until systemd answers. systemd does not notice a message that arrives together with the
// end of the handshake until another one follows.
func greet(ctx context.Context, conn *dbus.Conn) error {
	for wait := 2 * time.Millisecond; ; wait *= 2 {
		attempt, cancel := context.WithTimeout(ctx, wait)
		err := conn.Object(busName, managerPath).CallWithContext(attempt, "org.freedesktop.DBus.Peer.Ping", 0).Err
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return err
		}
	}
}

// call calls a method, and stores its one result.
func call[T any](ctx context.Context, c *Client, path dbus.ObjectPath, method string, args ...any) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if c.conn == nil {
		if c.conn, err = connect(ctx); err != nil {
			return result, fmt.Errorf("connect to systemd: %w", err)
		}
	}
	err = c.conn.Object(busName, path).CallWithContext(ctx, method, 0, args...).Store(&result)
	return result, err
}

// A unit reads the properties of one unit. After an error it reads no more.
type unit struct {
	client *Client
	path   dbus.ObjectPath
	err    error
}

func (c *Client) unit(ctx context.Context, name string) *unit {
	path, err := call[dbus.ObjectPath](ctx, c, managerPath, busName+".Manager.LoadUnit", name)
	return &unit{client: c, path: path, err: err}
}

// property reads one property of the interface Unit, Service or Socket. Asking for all
// at once would have systemd search its unit folders and read its cgroups.
func property[T any](ctx context.Context, u *unit, iface, name string) (value T) {
	if u.err == nil {
		value, u.err = call[T](ctx, u.client, u.path, "org.freedesktop.DBus.Properties.Get", busName+"."+iface, name)
	}
	return value
}
