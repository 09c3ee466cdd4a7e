package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/testkit/testbin"
)

func TestCompactRefusesAServedStore(t *testing.T) {
	site := folderOf(t, map[string]string{"data/common.yaml": ""})
	start(t, site)
	if err := run([]string{"compact", "--site", site}); err == nil || !strings.Contains(fault.Text(err), "is held by") {
		t.Errorf("compacting returned %v", err)
	}
}

func TestCompactLosesNothingWhenItIsKilled(t *testing.T) {
	state := t.TempDir()
	must(t, run([]string{"reset-admin", "--state", state}))
	path := filepath.Join(state, "store.db")
	db, err := bbolt.Open(path, 0o600, nil)
	must(t, err)
	must(t, db.Update(func(tx *bbolt.Tx) error { // So that copying takes a while.
		ballast, err := tx.CreateBucket([]byte("ballast"))
		for i := 0; i < 200 && err == nil; i++ {
			err = ballast.Put([]byte{byte(i)}, make([]byte, 256<<10))
		}
		return err
	}))
	must(t, db.Close())
	before := read(t, path)

	program := exec.CommandContext(t.Context(), testbin.Program(t, testbin.Suild), "compact", "--state", state)
	must(t, program.Start())
	ended := make(chan error, 1)
	go func() { ended <- program.Wait() }()
	for len(ended) == 0 {
		if _, err := os.Stat(path + ".compact"); err == nil {
			_ = program.Process.Kill() // It may have just ended.
		}
	}
	if _, err := os.Stat(path + ".compact"); err == nil && read(t, path) != before {
		t.Error("the store was changed before its copy was whole")
	}
	must(t, run([]string{"check", "--state", state}))
	must(t, run([]string{"reset-admin", "--state", state}))
	if _, err := os.Stat(path + ".compact"); err == nil {
		t.Error("opening the store left the unfinished copy there")
	}
	must(t, run([]string{"compact", "--state", state}))
}
