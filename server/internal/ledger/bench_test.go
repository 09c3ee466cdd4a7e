package ledger

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/ledger/packages"
	"suil.dev/suil/server/internal/node/installed"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/store/postgres"
)

// BenchmarkQueryByPackage reads a whole answer about 10,000 nodes, in the pages that suilctl asks for.
func BenchmarkQueryByPackage(b *testing.B) {
	const nodes, pageSize = 10_000, 1000
	for name, open := range map[string]func(*testing.B) (store.Store, error){
		"bbolt": func(b *testing.B) (store.Store, error) { //nolint:thelper // It reports nothing.
			return bolt.Open(filepath.Join(b.TempDir(), "store"), uuid.New())
		},
		"postgres": func(b *testing.B) (store.Store, error) { //nolint:thelper // It reports nothing.
			return postgres.Open(b.Context(), testpg.Start(b).Database(b), postgres.Options{Account: "acme", Log: slog.New(slog.DiscardHandler)})
		},
	} {
		b.Run(name, func(b *testing.B) {
			s := must(open(b))
			defer s.Close()
			dir := fillFleet(b, s, nodes)
			for term, want := range map[string]int{"openssl<3.0.1": nodes / 100, "openssl": nodes, "open*<3.0.1": nodes / 100} {
				b.Run(term, func(b *testing.B) {
					for b.Loop() {
						q := Question{Now: time.Now(), Request: &suilv1.ListMachinesRequest{Packages: []string{term}}, Page: store.Page[string]{Limit: pageSize}}
						found := 0
						for more := true; more; {
							page := must(store.Get(b.Context(), s, func(r store.Reader) ([]*suilv1.Machine, error) { return dir.machines(r, q) }))
							if found, more = found+len(page), len(page) == pageSize; more {
								q.Page.After = page[pageSize-1].GetName()
							}
						}
						if found != want {
							b.Fatalf("%d nodes match, want %d", found, want)
						}
					}
				})
			}
		})
	}
}

// fillFleet stores nodes with 600 packages each. Five of them are at another version on each
// node, so hardly any two lists are the same.
func fillFleet(b *testing.B, s store.Store, count int) (dir directory) {
	b.Helper()
	var common []*suilv1.InstalledPackage
	for i := range 599 {
		common = append(common, &suilv1.InstalledPackage{Name: fmt.Sprint("libexample", i), Version: "1.2.3-1+deb12u1", Architecture: "amd64"})
	}
	random, now := rand.New(rand.NewPCG(1, 1)), timestamppb.Now()
	for i := range count {
		dir.nodes = append(dir.nodes, &site.Node{Name: fmt.Sprintf("n%05d", i), Labels: map[string]string{"number": fmt.Sprint(i)}})
	}
	for first := 0; first < count; first += 100 {
		must(0, s.Update(b.Context(), func(tx store.Tx) (err error) {
			for i, node := range dir.nodes[first : first+100] {
				list := append(slices.Clone(common), &suilv1.InstalledPackage{Name: "openssl", Version: fmt.Sprintf("3.0.%d-1", i), Architecture: "amd64"})
				for range 5 {
					other := random.IntN(len(common))
					list[other] = &suilv1.InstalledPackage{Name: common[other].GetName(), Version: fmt.Sprint("1.2.4-", random.IntN(3)), Architecture: "amd64"}
				}
				row := describedRun(node.Name, "", time.Now()).Row
				err = errors.Join(err,
					packages.NewUpdate(node.Name, &installed.List{Format: suilv1.PackageFormat_PACKAGE_FORMAT_DEB, Packages: list}).Put(tx),
					tx.PutSummary(&storev1.Summary{Node: node.Name, Tool: suilv1.Tool_TOOL_SUIL, LastRun: row, SucceededAt: now, ReachedAt: now}),
					tx.PutFacts(node.Name, &suilv1.Facts{Os: &suilv1.OperatingSystem{Distro: "debian", Version: "12"}}),
					tx.PutMachine(&storev1.Machine{Node: node.Name, Hold: &storev1.Hold{Revision: "r1"}}))
			}
			return err
		}))
	}
	return dir
}
