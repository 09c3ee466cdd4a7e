package upgrade_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/internal/testkit/testpg"
)

// Since format 2 a store knows its own file or database, and the machines that it was applied to.
// A fixture is loaded as a copy, beside new nodes, so these edits make it look like an upgrade in
// place. They are made before suild starts, and do nothing to a store of format 1.

// inPlace makes a loaded store the original, and the nodes its machines.
func (s *server) inPlace(n *nodes) *server {
	s.forgetOrigin()
	s.replaceIdentities(n)
	return s
}

// forgetOrigin keeps the store from counting as restored.
func (s *server) forgetOrigin() {
	if s.database == "" {
		s.editBolt(func(tx *bbolt.Tx) (bool, error) {
			meta, origin := tx.Bucket([]byte("meta")), []byte("origin")
			return meta.Get(origin) != nil, meta.Delete(origin)
		})
	} else if s.query(`SELECT to_regclass('suil_origin')`) != "" {
		s.query(`UPDATE suil_origin SET table_oid = tableoid`)
	}
}

// replaceIdentities gives each machine the host key and the machine id of its new node.
func (s *server) replaceIdentities(n *nodes) {
	id, _ := os.ReadFile("/etc/machine-id") // A machine need not have one.
	replace := func(record []byte) []byte {
		var m storev1.Machine
		check(s.T, proto.Unmarshal(record, &m))
		if m.GetIdentity() != nil {
			m.Identity.HostKey, m.Identity.MachineId = n.hostKeys[m.GetNode()], strings.TrimSpace(string(id))
		}
		return must(proto.Marshal(&m))(s.T)
	}

	if s.database != "" {
		for record := range strings.FieldsSeq(s.query(`SELECT encode(value, 'hex') FROM suil_records WHERE name = 'machine'`)) {
			s.query(fmt.Sprintf(`UPDATE suil_records SET value = '\x%x' WHERE name = 'machine' AND value = '\x%s'`,
				replace(must(hex.DecodeString(record))(s.T)), record))
		}
		return
	}
	s.editBolt(func(tx *bbolt.Tx) (changed bool, _ error) {
		err := tx.ForEach(func(_ []byte, account *bbolt.Bucket) error {
			if machines := account.Bucket([]byte("machine")); machines != nil {
				for node := range addresses {
					check(s.T, machines.Put([]byte(node), replace(machines.Get([]byte(node)))))
				}
				changed = true
			}
			return nil
		})
		return changed, err
	})
}

// editBolt commits an edit of store.db, if it changed anything.
func (s *server) editBolt(edit func(*bbolt.Tx) (changed bool, _ error)) {
	db := must(bbolt.Open(filepath.Join(s.state, "store.db"), 0o600, nil))(s.T)
	defer db.Close()
	tx := must(db.Begin(true))(s.T)
	defer func() { _ = tx.Rollback() }() // It fails only after a commit.
	if must(edit(tx))(s.T) {
		check(s.T, tx.Commit())
	}
}

func (s *server) query(sql string) string {
	s.Helper()
	return must(testpg.Query(s.database, sql))(s.T)
}
