package server_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
	"suil.dev/suil/server/internal/store/statedir"
)

func siteOfOneNode(t *testing.T, node string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"data/common.yaml": {}, "data/nodes/a.yaml": {Data: []byte(node)}}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func embed(t *testing.T, site string) *server.Embedded {
	t.Helper()
	embedded, err := server.Embed(server.Options{Site: site})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := embedded.Close(); err != nil {
			t.Error(err)
		}
	})
	return embedded
}

func TestReadingASiteCreatesNoState(t *testing.T) {
	site := siteOfOneNode(t, "")
	t.Cleanup(func() { // This runs after the server has closed.
		if _, err := os.Stat(filepath.Join(site, ".suil")); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the state folder is there: %v", err)
		}
	})
	conn := embed(t, site)
	_, validateErr := suilv1.NewSiteServiceClient(conn).ValidateSite(t.Context(), &suilv1.ValidateSiteRequest{})
	_, catalogErr := suilv1.NewSiteServiceClient(conn).GetCatalog(t.Context(), &suilv1.GetCatalogRequest{Node: "a"})
	_, nodesErr := suilv1.NewNodeServiceClient(conn).ListNodes(t.Context(), &suilv1.ListNodesRequest{})
	if err := errors.Join(validateErr, catalogErr, nodesErr); err != nil {
		t.Fatal(err)
	}
}

func TestSecondServerReadsTheSiteAndNamesAHolderThatServesNobody(t *testing.T) {
	site := siteOfOneNode(t, "")
	state := func() *statedir.Folder {
		return statedir.New(filepath.Join(site, ".suil"), ledgerrow.AccountID(ledgerrow.DefaultAccount), func(context.Context, store.Store) error { return nil })
	}
	earlier := state()
	err := earlier.Update(t.Context(), func(tx store.Tx) error {
		return tx.PutFacts("a", &suilv1.Facts{Os: &suilv1.OperatingSystem{Family: "debian"}})
	})
	if err := errors.Join(err, earlier.Close()); err != nil {
		t.Fatal(err)
	}
	first, second := state(), embed(t, site)
	defer first.Close()
	knowsTheNode := func() {
		t.Helper()
		resp, err := suilv1.NewNodeServiceClient(second).ListNodes(t.Context(), &suilv1.ListNodesRequest{})
		if err != nil || resp.GetNodes()[0].GetOs().GetFamily() != "debian" {
			t.Errorf("ListNodes returned %v, %v", resp, err)
		}
	}

	knowsTheNode()
	if err := first.View(t.Context(), func(store.Reader) error { return nil }); err != nil {
		t.Fatalf("a reader kept the store: %v", err)
	}
	knowsTheNode()
	_, err = suilv1.NewHistoryServiceClient(second).ListRuns(t.Context(), &suilv1.ListRunsRequest{})
	if status.Code(err) != codes.Unavailable || !strings.Contains(fault.Text(err), fmt.Sprintf("process %d", os.Getpid())) {
		t.Errorf("ListRuns returned %v", err)
	}
}

func TestManyErrorsFitInAStatus(t *testing.T) {
	var node strings.Builder
	for i := range 300 {
		fmt.Fprintf(&node, "unknown%d: 1\n", i)
	}
	runs := suilv1.NewRunServiceClient(embed(t, siteOfOneNode(t, node.String())))
	_, err := runs.StartRun(t.Context(), &suilv1.StartRunRequest{Mode: suilv1.RunMode_RUN_MODE_PLAN})
	s := status.Convert(err)
	shown := len(s.Details()) - 1 // The last is the hint.
	if s.Code() != codes.FailedPrecondition || shown < 20 || !strings.Contains(s.Message(), fmt.Sprintf("%d of them not shown", 300-shown)) {
		t.Errorf("StartRun returned %v with %d details", err, len(s.Details()))
	}
	if size := base64.RawStdEncoding.EncodedLen(proto.Size(s.Proto())); size > 8<<10 {
		t.Errorf("the status takes %d bytes of trailers, which is more than many clients accept", size)
	}
}

func TestAnErrorCarriesItsCodeAndItsHint(t *testing.T) {
	_, err := suilv1.NewNodeServiceClient(embed(t, siteOfOneNode(t, ""))).GetFacts(t.Context(), &suilv1.GetFactsRequest{Node: "a"})
	s := status.Convert(err)
	if s.Code() != codes.NotFound || s.Message() != `no facts of "a" are known` || len(s.Details()) != 1 {
		t.Fatalf("GetFacts returned %v with the details %v", err, s.Details())
	}
	if hint, _ := s.Details()[0].(*suilv1.ErrorHint); hint.GetText() != "`suilctl facts` collects them" {
		t.Errorf("the detail is %v", s.Details()[0])
	}
}

func TestANodesConfigHasItsOwnFactsAndThoseThatItLooksUp(t *testing.T) {
	for node, want := range map[string]string{
		"": "from-debian",
		"vars: {peers: !LOOKUP {field: facts.hostname}}": "b-host",
	} {
		site := t.TempDir()
		state := statedir.New(filepath.Join(site, ".suil"), ledgerrow.AccountID(ledgerrow.DefaultAccount), func(context.Context, store.Store) error { return nil })
		err := errors.Join(
			os.CopyFS(site, fstest.MapFS{
				"data/common.yaml":    {},
				"data/os/debian.yaml": {Data: []byte("vars: {layer: from-debian}")},
				"data/nodes/a.yaml":   {Data: []byte(node)},
				"data/nodes/b.yaml":   {},
			}),
			state.Update(t.Context(), func(tx store.Tx) error {
				return errors.Join(
					tx.PutFacts("a", &suilv1.Facts{Hostname: "a-host", Os: &suilv1.OperatingSystem{Family: "debian"}}),
					tx.PutFacts("b", &suilv1.Facts{Hostname: "b-host"}))
			}),
			state.Close())
		if err != nil {
			t.Fatal(err)
		}
		resp, err := suilv1.NewSiteServiceClient(embed(t, site)).GetConfig(t.Context(), &suilv1.GetConfigRequest{Node: "a"})
		if err != nil || !strings.Contains(resp.String(), want) {
			t.Errorf("with %q, the config lacks %s: %v, %v", node, want, resp, err)
		}
	}
}
