package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"suil.dev/suil/internal/testkit/loopback"
)

// TestEnvironments gives its script "nodes NAME=ENV...", which starts an SSH node on loopback for
// each and writes its file. Local nodes would not do, since they are all one machine.
func TestEnvironments(t *testing.T) {
	t.Parallel()
	params := scripts(t)
	params.Files = []string{"testdata/environments.txtar", "testdata/review.txtar"}
	params.Cmds["nodes"] = func(ts *testscript.TestScript, _ bool, args []string) {
		keyFile := ts.MkAbs(".home/key")
		key, err := loopback.NewKey(keyFile)
		ts.Check(err)
		for _, arg := range args {
			name, env, _ := strings.Cut(arg, "=")
			home := ts.MkAbs(".home/" + name)
			ts.Check(os.Mkdir(home, 0o700))
			node, err := loopback.Start(home, key)
			ts.Check(err)
			ts.Defer(func() { node.Close() })
			ts.Check(os.WriteFile(ts.MkAbs("data/nodes/"+name+".yaml"), fmt.Appendf(nil,
				"role: web\nlabels: {env: %s}\ndeployment: {transport: ssh, ssh_host: 127.0.0.1, ssh_port: %d, ssh_key: %q, ssh_host_key: %q}\n",
				env, node.Port, keyFile, node.HostKey), 0o644))
		}
	}
	testscript.Run(t, params)
}
