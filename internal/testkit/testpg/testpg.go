// Package testpg runs a real PostgreSQL for a test, in a temporary folder. It
// listens only on a socket there, which every network namespace can reach.
package testpg

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Server is a PostgreSQL server that lasts as long as a test.
type Server struct {
	bin, dir  string
	owner     *syscall.Credential // PostgreSQL refuses to run as root.
	process   *exec.Cmd
	databases atomic.Int32
}

// Start starts a server. Where PostgreSQL is not installed it skips the test or,
// if CI is set, fails it.
func Start(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{bin: find(tb)}
	// The path of a socket must be short, and its folder open to the server's user.
	dir, err := os.MkdirTemp("/tmp", "suil-pg-") //nolint:usetesting // tb.TempDir is neither.
	check(tb, err)
	s.dir = dir
	tb.Cleanup(func() { os.RemoveAll(dir) })
	if os.Geteuid() == 0 {
		s.owner = nobody(tb)
		check(tb, os.Chown(dir, int(s.owner.Uid), int(s.owner.Gid)))
	}
	if out, err := s.command("initdb", "--no-sync", "--auth=trust", "--username=suil", "--encoding=UTF8", "--no-locale", "data").CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, out)
	}
	tb.Cleanup(s.Crash)
	s.Boot(tb)
	return s
}

// find returns the folder of the server's programs. Debian keeps them off the PATH.
func find(tb testing.TB) string {
	tb.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // The pattern is well formed.
	if len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	path, err := exec.LookPath("postgres")
	if err != nil && os.Getenv("CI") == "" {
		tb.Skip("PostgreSQL is not installed")
	}
	check(tb, err)
	path, err = filepath.EvalSymlinks(path)
	check(tb, err)
	return filepath.Dir(path)
}

func nobody(tb testing.TB) *syscall.Credential {
	tb.Helper()
	account, err := user.Lookup("nobody")
	check(tb, err)
	uid, err := strconv.Atoi(account.Uid)
	check(tb, err)
	gid, err := strconv.Atoi(account.Gid)
	check(tb, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

// Boot starts the server again after Crash, and waits until it answers.
func (s *Server) Boot(tb testing.TB) {
	tb.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	check(tb, err)
	defer log.Close()
	// Only the server crashes in a test, never the machine, so it can do without fsync.
	s.process = s.command("postgres", "-D", "data", "-k", s.dir, "-c", "listen_addresses=", "-c", "fsync=off", "-c", "max_connections=200")
	s.process.Stderr = log
	check(tb, s.process.Start())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		_, err := Query(s.url("postgres"), "SELECT 1")
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name()) // It only adds to the failure.
			tb.Fatalf("PostgreSQL did not start: %v\n%s", err, text)
		}
	}
}

// Crash stops the server at once, without a checkpoint or a notice to its clients.
func (s *Server) Crash() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT) // It may have ended already.
		_ = s.process.Wait()
	}
	s.process = nil
}

// Database makes an empty database, and returns its URL.
func (s *Server) Database(tb testing.TB) string {
	tb.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	_, err := Query(s.url("postgres"), "CREATE DATABASE "+name)
	check(tb, err)
	return s.url(name)
}

func (s *Server) url(database string) string {
	return "postgres://suil@/" + database + "?host=" + url.QueryEscape(s.dir)
}

// Dump returns all that a database holds, as pg_dump writes it.
func (s *Server) Dump(tb testing.TB, url string) string {
	tb.Helper()
	out, err := s.command("pg_dump", url).Output()
	check(tb, err)
	return string(out)
}

// Query runs one statement as a user's own client would. It returns a line for
// each row, with "|" between the columns.
func Query(url, sql string) (string, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	result := conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil).Read()
	var lines []string
	for _, row := range result.Rows {
		var columns []string
		for _, column := range row {
			columns = append(columns, string(column))
		}
		lines = append(lines, strings.Join(columns, "|"))
	}
	return strings.Join(lines, "\n"), result.Err
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
