package converge_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/testkit/testpayload"
)

// BenchmarkPlanOfSensitiveFiles compiles and plans files that each hold another form of a secret.
// Ten times the files should cost about ten times as much.
func BenchmarkPlanOfSensitiveFiles(b *testing.B) {
	b.Setenv("SUIL_NODE_LOCK", b.TempDir())
	key, _, keyErr := secret.GenerateKey()
	keys, loadErr := secret.LoadKeys(key, "")
	ciphertext, err := secret.Encrypt([]byte("correct-horse"), keys.Recipients())
	if err := errors.Join(keyErr, loadErr, err); err != nil {
		b.Fatal(err)
	}
	connector := transport.NewConnector(transport.Options{SSHConfig: "none", Executors: testpayload.Executors(b)})
	defer connector.Close()
	job := converge.Job{Node: "n", Store: new(node), Key: secret.NewStoreKey()}
	job.Dial = func(ctx context.Context, _ bool) (*converge.Session, error) {
		session, err := connector.Connect(ctx, transport.Target{Node: "n", Local: true, Sudo: new(false)}, transport.Purpose{ReadOnly: true})
		return &converge.Session{Conn: session}, err
	}
	for _, files := range []int{600, 6000} {
		site, err := snapshot.FromMap(map[string]string{
			"data/common.yaml":      "",
			"data/nodes/n.yaml":     "modules: [m]\nm:\n  secret: " + secret.Format(ciphertext),
			"modules/m/module.yaml": "config: {properties: {secret: {type: string}}}",
			"modules/m/main.star": fmt.Sprintf(`def resources(config, node):
    for i in range(%d):
        file(%q + str(i), content = b64encode(config.secret + str(i)))`, files, b.TempDir()+"/f"),
		})
		if err != nil {
			b.Fatal(err)
		}
		job.Compile = func(ctx context.Context, facts *suilv1.Facts, _ converge.Prober) (*catalog.Catalog, error) {
			return compile.New(site, compile.Options{Keys: keys}).Compile(ctx, compile.Target{Node: "n", Facts: facts})
		}
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			for b.Loop() {
				if report := converge.Plan(b.Context(), job); report.GetFailure() != nil || len(report.GetResources()) != files {
					b.Fatal(report.GetFailure(), len(report.GetResources()))
				}
			}
		})
	}
}
