package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The executor is uploaded for every run, so each package in it costs every node time.
func TestTheExecutorImportsNothingThatItCanDoWithout(t *testing.T) {
	const onTheServer = "parsing, templates, archives and secrets are the server's work"
	banned := map[string]string{
		"suil.dev/suil/server":         "the server decides, and the executor obeys",
		"suil.dev/suil/cli":            "it has no user",
		"suil.dev/suil/gen/suil/v1":    "it speaks only its own protocol",
		"suil.dev/suil/gen/suil/store": "it stores nothing",
		"text/template":                "it keeps the linker from dropping any unused method",
		"html/template":                "gRPC's tracing has come back",
		"golang.org/x/net/trace":       "the build tag grpcnotrace no longer works",
		"log/slog":                     "it reports through its protocol",
		"testing":                      "a helper for tests has leaked into it",
		"runtime/cgo":                  "it must not need the node's libraries",
		"archive":                      onTheServer,
		"encoding/xml":                 onTheServer,
		"filippo.io/age":               onTheServer,
		"go.starlark.net":              onTheServer,
		"go.yaml.in":                   onTheServer,
		"github.com/klauspost":         onTheServer,
		"golang.org/x/crypto":          "sshd carries its connection",
		"google.golang.org/protobuf/types/descriptorpb": "it is large, and nothing needs descriptors as messages",
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-tags", "grpcnotrace,nethttpomithttp2", ".")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux"), t.Output()
	imports, err := list.Output()
	if err != nil || !strings.Contains(string(imports), "google.golang.org/grpc\n") {
		t.Fatalf("go list: %v\n%s", err, imports)
	}
	for imported := range strings.FieldsSeq(string(imports)) {
		for name, reason := range banned {
			if strings.HasPrefix(imported+"/", name+"/") {
				t.Errorf("the executor may not import %s: %s", imported, reason)
			}
		}
	}
}
