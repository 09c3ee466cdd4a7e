package scale

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// largestPage is the most that a page of the console may weigh, uncompressed.
const largestPage = 200_000

// BenchmarkConsole loads the first page of each list that grows with the fleet, from a real suild with a made-up history.
func BenchmarkConsole(b *testing.B) {
	s, state := backfill(b)
	d := s.serve(b, state, "--http", "127.0.0.1:0")
	d.wantConverged(b, *nodes)
	get := d.signIn(b)
	for _, page := range []struct{ name, path, want string }{
		{"fleet", "/", "/nodes/n00001"},
		{"fleet-failed", "/?state=failed", "No node matches"},
		{"fleet-name", "/?name=0001", "/nodes/n00001"},
		{"fleet-fact", "/?fact=hostname%3Dn00001", "/nodes/n00001"},
		{"node", "/nodes/n00001", "Converged"},
		{"node-config", "/nodes/n00001?tab=config", "data/roles/app.yaml"},
		{"drift", "/drift?period=month", "file[/etc/motd]"},
		{"compliance", "/compliance?module=app", "n00001"},
	} {
		b.Run(page.name, func(b *testing.B) {
			const times = 5
			var html string
			c := d.measure(b, func() {
				for range times {
					html = get(b, page.path)
				}
			})
			if !strings.Contains(html, page.want) || len(html) > largestPage {
				b.Fatalf("the page has %d bytes, and should have %q:\n%s", len(html), page.want, tail(html))
			}
			b.ReportMetric(float64(c.wall.Nanoseconds())/times, "ns/op")
			b.ReportMetric(1000*c.cpu.Seconds()/times, "suild-cpu-ms")
			b.ReportMetric(float64(len(html))/1000, "page-KB")
		})
	}
}

// signIn returns a function that loads a page of the console as the admin.
func (d *server) signIn(b *testing.B) func(b *testing.B, path string) string {
	b.Helper()
	origin := regexp.MustCompile(`https://127\.0\.0\.1:\d+`).FindString(read(b, d.log))
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM([]byte(read(b, filepath.Join(d.state, "ca.pem"))))
	jar, err := cookiejar.New(nil)
	check(b, err)
	client := &http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority}}}
	b.Cleanup(client.CloseIdleConnections)

	load := func(b *testing.B, method, path string, form url.Values) string {
		b.Helper()
		req, err := http.NewRequestWithContext(b.Context(), method, origin+path, strings.NewReader(form.Encode()))
		check(b, err)
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		resp, err := client.Do(req)
		check(b, err)
		defer resp.Body.Close()
		html, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK {
			b.Fatalf("%s answers %s, %v:\n%s", path, resp.Status, err, tail(string(html)))
		}
		return string(html)
	}
	load(b, http.MethodPost, "/sign-in", url.Values{"token": {strings.TrimSpace(read(b, filepath.Join(d.state, "admin.token")))}})
	return func(b *testing.B, path string) string {
		b.Helper()
		return load(b, http.MethodGet, path, nil)
	}
}
