package server_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server"
)

// silentNode returns the file of a node that accepts connections and says nothing, so that a
// run of it lasts until hangUp is called.
func silentNode(t *testing.T) (file string, hangUp func()) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return "deployment: {ssh_host: 127.0.0.1, ssh_port: " + port + "}\n", func() { listener.Close() }
}

// open is like embed, but leaves closing to the test.
func open(t *testing.T, o server.Options) *server.Embedded {
	t.Helper()
	o.SSHConfig = "none"
	embedded, err := server.Embed(o)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := suilv1.NewHistoryServiceClient(embedded).ListRuns(t.Context(), &suilv1.ListRunsRequest{}); err != nil {
		t.Fatal(err)
	}
	return embedded
}

func startPlan(t *testing.T, conn *server.Embedded) string {
	t.Helper()
	started, err := suilv1.NewRunServiceClient(conn).StartRun(t.Context(), &suilv1.StartRunRequest{Mode: suilv1.RunMode_RUN_MODE_PLAN})
	if err != nil {
		t.Fatal(err)
	}
	return started.GetRun().GetId()
}

func finalState(t *testing.T, conn *server.Embedded, id string) suilv1.RunState {
	t.Helper()
	for ; ; time.Sleep(10 * time.Millisecond) {
		got, err := suilv1.NewHistoryServiceClient(conn).GetRun(t.Context(), &suilv1.GetRunRequest{RunId: id})
		if err != nil {
			t.Fatal(err)
		}
		if state := got.GetRun().GetState(); state != suilv1.RunState_RUN_STATE_RUNNING {
			return state
		}
	}
}

func TestTheHolderOutlastsAGuestsRunAndThenHandsOver(t *testing.T) {
	t.Parallel()
	node, hangUp := silentNode(t)
	site, waiting, closed := siteOfOneNode(t, node), make(chan struct{}), make(chan error)
	holder, guest := open(t, server.Options{Site: site, OnWait: func() { close(waiting) }}), open(t, server.Options{Site: site})
	run := startPlan(t, guest)
	go func() { closed <- holder.Close() }()
	select {
	case <-waiting:
	case err := <-closed:
		t.Fatalf("the holder left during the run: %v", err)
	}
	hangUp()
	if state := finalState(t, guest, run); state != suilv1.RunState_RUN_STATE_FAILED {
		t.Errorf("the run is %v, though only its node failed", state)
	}
	if err := <-closed; err != nil {
		t.Error(err)
	}
	finalState(t, guest, startPlan(t, guest))
	if err := guest.Close(); err != nil {
		t.Error(err)
	}
}

func startCommand(t *testing.T, conn *server.Embedded) string {
	t.Helper()
	started, err := suilv1.NewActionServiceClient(conn).StartCommand(t.Context(), &suilv1.StartCommandRequest{
		Run:     &suilv1.StartRunRequest{Mode: suilv1.RunMode_RUN_MODE_APPLY},
		Command: &suilv1.CommandCall{Argv: []string{"true"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return started.GetRun().GetId()
}

func TestAGuestsRunEndsWithTheGuest(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, *server.Embedded) string{"a plan": startPlan, "a command": startCommand} {
		node, _ := silentNode(t)
		site := siteOfOneNode(t, node)
		holder, guest := open(t, server.Options{Site: site}), open(t, server.Options{Site: site})
		run := start(t, guest)
		err := guest.Close()
		if state := finalState(t, holder, run); state != suilv1.RunState_RUN_STATE_CANCELED {
			t.Errorf("%s is %v", name, state)
		}
		if err := errors.Join(err, holder.Close()); err != nil {
			t.Error(err)
		}
	}
}

func TestAGuestIsNotAnsweredFromAnotherSite(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	holder, guest := open(t, server.Options{Site: siteOfOneNode(t, ""), State: state}), open(t, server.Options{Site: siteOfOneNode(t, ""), State: state})
	_, err := suilv1.NewLedgerServiceClient(guest).ListMachines(t.Context(), &suilv1.ListMachinesRequest{})
	if !strings.HasSuffix(status.Convert(err).Message(), "which has another site folder") {
		t.Errorf("ListMachines returned %v", err)
	}
	if err := errors.Join(guest.Close(), holder.Close()); err != nil {
		t.Error(err)
	}
}

func TestTheSocketOfAKilledHolderIsReplaced(t *testing.T) {
	t.Parallel()
	site := siteOfOneNode(t, "")
	state, err := os.MkdirTemp("/tmp", "state") //nolint:usetesting // A socket's address must be short.
	if err := errors.Join(err, os.Mkdir(filepath.Join(state, "run"), 0o700)); err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(state)
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(state, "run", "api.sock")})
	if err != nil {
		t.Fatal(err)
	}
	stale.SetUnlinkOnClose(false)
	stale.Close()
	holder, guest := open(t, server.Options{Site: site, State: state}), open(t, server.Options{Site: site, State: state})
	if err := errors.Join(guest.Close(), holder.Close()); err != nil {
		t.Error(err)
	}
}
