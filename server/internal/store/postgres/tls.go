package postgres

import (
	"cmp"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgservicefile"
	"github.com/jackc/pgx/v5/pgconn"

	"suil.dev/suil/internal/fault"
)

// requireTLS makes verify-full the sslmode of every host beyond this machine, unless
// the user has stated a mode. The driver's default accepts any certificate, or none.
// It reports whether it changed config, which must have been parsed from address.
func requireTLS(address string, config *pgconn.Config) (changed bool, _ error) {
	query, hasQuery := queryOf(address)
	if statesMode(query) {
		return false, nil
	}
	separator := "&"
	switch {
	case !hasQuery:
		separator = "?"
	case query == "" || strings.HasSuffix(query, "&"):
		separator = ""
	}
	strict, err := pgconn.ParseConfig(address + separator + "sslmode=verify-full")
	if err != nil { // It may quote the password.
		return false, fault.Errorf("the store's URL does not work with sslmode=verify-full").Hint("state an sslmode in it")
	}

	var attempts []*pgconn.FallbackConfig
	for _, attempt := range attemptsOf(strict) {
		if !isLocal(attempt.Host) {
			attempts, changed = append(attempts, attempt), true
			continue
		}
		attempts = append(attempts, slices.DeleteFunc(attemptsOf(config), func(other *pgconn.FallbackConfig) bool {
			return other.Host != attempt.Host || other.Port != attempt.Port
		})...)
	}
	config.TLSConfig, config.Fallbacks = attempts[0].TLSConfig, attempts[1:]
	return changed, nil
}

// attemptsOf returns the ways to connect, in the order in which the driver tries them.
func attemptsOf(c *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port, TLSConfig: c.TLSConfig}}, c.Fallbacks...)
}

func isLocal(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	ip, _ := netip.ParseAddr(host) // A name gives the zero address, which is not loopback.
	return network == "unix" || strings.EqualFold(host, "localhost") || ip.IsLoopback()
}

// queryOf returns the query of a URL. Package url cannot: PostgreSQL allows a list of
// hosts, and a "?" in the password.
func queryOf(address string) (query string, found bool) {
	_, rest, _ := strings.Cut(address, "://")
	if i := strings.IndexAny(rest, "@/"); i >= 0 && rest[i] == '@' {
		rest = rest[i:]
	}
	_, query, found = strings.Cut(rest, "?")
	return query, found
}

// statesMode reports whether an sslmode is given by a URL's query, or else by the
// service file, or else by the environment. The driver does not tell.
func statesMode(query string) bool {
	home, _ := os.UserHomeDir() // Without one, there is no default file.
	settings := map[string]string{
		"service":     os.Getenv("PGSERVICE"),
		"servicefile": cmp.Or(os.Getenv("PGSERVICEFILE"), filepath.Join(home, ".pg_service.conf")),
	}
	for pair := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		key, _ = url.PathUnescape(key) // The driver has accepted both.
		settings[key], _ = url.PathUnescape(value)
	}
	if mode, ok := settings["sslmode"]; ok || settings["ssl"] == "true" {
		return mode != "" || !ok
	}
	if file, err := pgservicefile.ReadServicefile(settings["servicefile"]); err == nil {
		if service, err := file.GetService(settings["service"]); err == nil {
			if mode, ok := service.Settings["sslmode"]; ok {
				return mode != ""
			}
		}
	}
	return os.Getenv("PGSSLMODE") != ""
}
