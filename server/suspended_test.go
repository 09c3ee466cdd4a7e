package server_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server"
	"suil.dev/suil/server/internal/store/bolt"
)

func TestAHolderThatDoesNotAnswerIsNamed(t *testing.T) {
	t.Parallel()
	state, err := os.MkdirTemp("/tmp", "state") //nolint:usetesting // A socket's address must be short.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(state)
	// A suspended process keeps the store's lock and its socket, but accepts no connection.
	holder := fmt.Sprint("suilctl (process ", os.Getpid())
	filesErr := errors.Join(os.Mkdir(filepath.Join(state, "run"), 0o700), os.WriteFile(filepath.Join(state, "holder"), []byte(holder), 0o600))
	locked, lockErr := bolt.Open(filepath.Join(state, "store.db"), uuid.Nil)
	socket, socketErr := net.Listen("unix", filepath.Join(state, "run", "api.sock"))
	guest, err := server.Embed(server.Options{Site: siteOfOneNode(t, ""), State: state})
	if err := errors.Join(filesErr, lockErr, socketErr, err); err != nil {
		t.Fatal(err)
	}
	defer locked.Close()
	defer socket.Close()
	defer guest.Close()

	_, err = suilv1.NewHistoryServiceClient(guest).ListRuns(t.Context(), &suilv1.ListRunsRequest{})
	if err == nil || !strings.Contains(err.Error(), "held by "+holder) {
		t.Errorf("got %v", err)
	}
}
