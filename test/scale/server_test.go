package scale

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/internal/testkit/testpg"
)

// server is a suild that follows a site's folder.
type server struct {
	*site
	state, log string
	database   string // its URL, if the store is in PostgreSQL
	kill       func()
	pid        int
	ended      chan struct{}
}

// serve starts a server, points the site's suilctl at it, and waits until it has read the site.
func (s *site) serve(b *testing.B, state string, flags ...string) *server {
	b.Helper()
	log, err := os.Create(filepath.Join(b.TempDir(), "suild.log"))
	check(b, err)
	defer log.Close()
	cmd := s.program(b, testbin.Suild, append(flags, "--site", s.dir, "--state", state, "--listen", "127.0.0.1:0")...)
	cmd.Stderr = log
	check(b, cmd.Start())
	d := &server{site: s, state: state, log: log.Name(), pid: cmd.Process.Pid, ended: make(chan struct{})}
	go func() {
		defer close(d.ended)
		_ = cmd.Wait() // It is killed, or await reports its log.
	}()
	if i := slices.Index(flags, "--store"); i >= 0 {
		d.database = flags[i+1]
	}
	d.kill = func() {
		_ = cmd.Process.Kill() // It may have ended already.
		<-d.ended
	}
	b.Cleanup(d.kill)

	var listening []string
	d.await(b, func() bool {
		listening = regexp.MustCompile(`msg=listening address=(\S+)`).FindStringSubmatch(read(b, d.log))
		return listening != nil
	})
	s.env = append(s.env, "SUIL_SERVER="+listening[1], "SUIL_CA="+filepath.Join(state, "ca.pem"),
		"SUIL_TOKEN="+strings.TrimSpace(read(b, filepath.Join(state, "admin.token"))))
	d.catchUp(b)
	return d
}

// catchUp returns once the folder as it stands is the current revision.
func (d *server) catchUp(b *testing.B) {
	b.Helper()
	d.suilctl(b, "nodes")
}

// await waits for as long as the server lives.
func (d *server) await(b *testing.B, done func() bool) {
	b.Helper()
	for !done() {
		select {
		case <-d.ended:
			b.Fatalf("suild has ended:\n%s", tail(read(b, d.log)))
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// wantConverged fails unless the ledger has that many machines converged, and none otherwise.
func (d *server) wantConverged(b *testing.B, count int) {
	b.Helper()
	out, _ := d.suilctl(b, "status", "--json")
	var status struct{ Counts map[string]int }
	check(b, json.Unmarshal([]byte(out), &status))
	if status.Counts["converged"] != count {
		b.Fatalf("the status is %v, want %d converged", status.Counts, count)
	}
}

// cost is what a server spent on a piece of work.
type cost struct {
	wall, cpu time.Duration
	// stored is how much the store grew on disk.
	stored int64
}

// measure times work as a benchmark's one iteration, and reports the server's
// largest resident size meanwhile, which counts the mapped pages of the store.
func (d *server) measure(b *testing.B, work func()) (c cost) {
	b.Helper()
	resetPeak(b, d.pid)
	cpu, stored := d.cpu(b), d.stored(b)
	for b.Loop() {
		work()
	}
	c = cost{wall: b.Elapsed(), cpu: d.cpu(b) - cpu, stored: d.stored(b) - stored}
	_, peak, _ := strings.Cut(read(b, d.proc("status")), "VmHWM:")
	var kibibytes float64
	_, err := fmt.Sscan(peak, &kibibytes)
	check(b, err)
	b.ReportMetric(kibibytes*1024/1e6, "peak-MB")
	return c
}

// resetPeak sets a process's peak resident size to its present one. See proc(5).
func resetPeak(b *testing.B, pid int) {
	b.Helper()
	check(b, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0))
}

// reportPer reports the cost of each of so many node runs.
func (c cost) reportPer(b *testing.B, runs int) {
	b.Helper()
	b.ReportMetric(float64(runs)/c.wall.Seconds(), "runs/s")
	b.ReportMetric(1000*c.cpu.Seconds()/float64(runs), "cpu-ms/run")
	b.ReportMetric(float64(c.stored)/float64(runs), "stored-B/run")
}

func (d *server) proc(file string) string { return fmt.Sprintf("/proc/%d/%s", d.pid, file) }

// cpu returns the server's user and system time so far.
func (d *server) cpu(b *testing.B) (spent time.Duration) {
	b.Helper()
	const tick = 10 * time.Millisecond
	_, afterName, _ := strings.Cut(read(b, d.proc("stat")), ") ")
	for _, field := range strings.Fields(afterName)[11:13] {
		ticks, err := strconv.Atoi(field)
		check(b, err)
		spent += time.Duration(ticks) * tick
	}
	return spent
}

// stored returns the space that the store takes on disk. The length of bbolt's file
// would not do, since it grows in large steps.
func (d *server) stored(b *testing.B) (bytes int64) {
	b.Helper()
	if d.database != "" {
		size, err := testpg.Query(d.database, "SELECT pg_database_size(current_database())")
		check(b, err)
		_, err = fmt.Sscan(size, &bytes)
		check(b, err)
		return bytes
	}
	info, err := os.Stat(filepath.Join(d.state, "store.db"))
	check(b, err)
	return info.Sys().(*syscall.Stat_t).Blocks * 512
}

func read(b *testing.B, path string) string {
	b.Helper()
	content, err := os.ReadFile(path)
	check(b, err)
	return string(content)
}
