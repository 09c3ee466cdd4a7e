// Package webhook delivers fleet events to HTTP receivers: signed, in order, and at
// least once.
//
// Each receiver has its own goroutine, and a cursor in the store that names the last
// event delivered to it. A server leases the cursor for one request at a time, so any
// number of servers can share the work, and any of them can die.
package webhook

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
)

// A Receiver is where events go. Its URL may hold a password or a token, so it
// is neither logged nor stored.
type Receiver struct {
	url  string
	id   string
	host string
}

// ParseReceiver returns the receiver at a URL.
func ParseReceiver(address string) (Receiver, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return Receiver{}, errors.New("it is not an http:// or https:// URL with a host")
	}
	sum := sha256.Sum256([]byte(address))
	return Receiver{url: address, id: hex.EncodeToString(sum[:]), host: u.Host}, nil
}

// ID returns the id of the receiver's record in the store.
func (r Receiver) ID() string { return r.id }

// String returns a name that is safe to show: the host, and the start of the id.
func (r Receiver) String() string { return r.host + "#" + r.id[:8] }
