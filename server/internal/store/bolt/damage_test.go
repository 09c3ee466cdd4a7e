package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

const testKeys = 400

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeKeys(tx store.Tx) (err error) {
	for i := range testKeys {
		err = errors.Join(err, tx.PutHostKey(fmt.Sprint("host", i), strings.Repeat("k", 100)))
	}
	return err
}

func readKeys(r store.Reader) (err error) {
	for i := 0; i < testKeys && err == nil; i++ {
		_, err = r.HostKey(fmt.Sprint("host", i))
	}
	return err
}

func filledStore(t *testing.T) *Store {
	t.Helper()
	s, err := Open(filepath.Join(t.TempDir(), "store.db"), uuid.Nil)
	must(t, err)
	must(t, s.Update(t.Context(), writeKeys))
	return s
}

func wantDamage(t *testing.T, what, path string, err error) {
	t.Helper()
	if _, ok := errors.AsType[*DamageError](err); !ok || !strings.Contains(err.Error(), path) || !strings.Contains(fault.HintOf(err), "suild restore") {
		t.Errorf("%s: got %v", what, err)
	}
}

func TestADamagedFileIsRefusedUntouched(t *testing.T) {
	s := filledStore(t)
	whole, err := os.ReadFile(s.path)
	must(t, err)
	size := s.db.Info().PageSize
	files := map[string][]byte{"empty": {}, "one byte": whole[:1], "one page": whole[:size], "four pages": whole[:4*size]}
	must(t, s.view(func(tx *bbolt.Tx) error {
		files["all but one byte"] = whole[:tx.Size()-1]
		for id := range int(tx.Size()) / size {
			if info, err := tx.Page(id); err != nil || info.Type == "free" {
				continue
			}
			zeroed, random, body := bytes.Clone(whole), bytes.Clone(whole), bytes.Clone(whole)
			clear(zeroed[id*size:][:size])
			noise := rand.NewChaCha8([32]byte{byte(id)})
			_, _ = noise.Read(random[id*size:][:size])
			_, _ = noise.Read(body[id*size:][headerSize:size])
			files[fmt.Sprint("zeros in page ", id)], files[fmt.Sprint("noise in page ", id)] = zeroed, random
			files[fmt.Sprint("noise after the header of page ", id)] = body
		}
		return nil
	}))
	must(t, s.Close())
	if len(files) < 40 {
		t.Fatalf("there are only %d cases", len(files))
	}

	for what, content := range files {
		must(t, os.WriteFile(s.path, content, 0o600))
		_, err := Open(s.path, uuid.Nil)
		wantDamage(t, what, s.path, err)
		_, err = OpenToRead(s.path, uuid.Nil)
		wantDamage(t, what, s.path, err)
		if after, err := os.ReadFile(s.path); err != nil || !bytes.Equal(content, after) {
			t.Errorf("%s: the file was changed (%v)", what, err)
		}
	}
}

func TestDamageAfterOpeningFailsTransactionsAndStopsWrites(t *testing.T) {
	for how, spoil := range map[string]func(whole []byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(whole []byte) []byte { return whole[:2*os.Getpagesize()] },
		"zeroed":    func(whole []byte) []byte { clear(whole[2*os.Getpagesize():]); return whole },
	} {
		for _, readFirst := range []bool{true, false} {
			s := filledStore(t)
			whole, err := os.ReadFile(s.path)
			must(t, err)
			content := spoil(whole)
			must(t, os.WriteFile(s.path, content, 0o600))

			if readFirst {
				wantDamage(t, how, s.path, s.View(t.Context(), readKeys))
			}
			wantDamage(t, how, s.path, s.Update(t.Context(), writeKeys))
			must(t, s.Close())
			if after, err := os.ReadFile(s.path); err != nil || !bytes.Equal(content, after) {
				t.Errorf("%s: the file was changed (%v)", how, err)
			}
		}
	}
}

func TestAFileThatIsOverwrittenWhileOpenIsRefused(t *testing.T) {
	for name, use := range map[string]func(*Store) error{
		"read":  func(s *Store) error { return s.View(t.Context(), readKeys) },
		"write": func(s *Store) error { return s.Update(t.Context(), writeKeys) },
	} {
		s := filledStore(t)
		older, err := os.ReadFile(s.path)
		must(t, err)
		must(t, s.Update(t.Context(), func(tx store.Tx) error { return tx.PutHostKey("later", "key") }))
		must(t, os.WriteFile(s.path, older, 0o600))
		wantDamage(t, name, s.path, use(s))
	}
}
