package secret_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"suil.dev/suil/server/internal/secret"
)

func storeKeyIn(t *testing.T, file string) *secret.StoreKey {
	t.Helper()
	key, err := secret.EnsureStoreKey(file)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestAStoreKeysDigestsDependOnTheKeyAndOnEachPart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "store.key")
	digest := storeKeyIn(t, file).Digest("a", "bc")
	again := storeKeyIn(t, file)
	if got := again.Digest("a", "bc"); got != digest {
		t.Errorf("the key's file gave %s, and then %s", digest, got)
	}
	if again.Digest("ab", "c") == digest || secret.NewStoreKey().Digest("a", "bc") == digest {
		t.Error("other parts, or another key, gave the same digest")
	}
}

func TestALostStoreKeyOpensAgainFromASecondLine(t *testing.T) {
	lost, current := filepath.Join(t.TempDir(), "lost"), filepath.Join(t.TempDir(), "current")
	sealed, err := storeKeyIn(t, lost).Seal([]byte("hunter2"))
	if err != nil || bytes.Contains(sealed, []byte("hunter2")) {
		t.Fatalf("sealed %q, %v", sealed, err)
	}
	if _, err := storeKeyIn(t, current).Open(sealed); !errors.Is(err, secret.ErrOtherKey) {
		t.Errorf("another key got %v", err)
	}
	first, err1 := os.ReadFile(current)
	second, err2 := os.ReadFile(lost)
	if err := errors.Join(err1, err2, os.WriteFile(current, append(first, second...), 0o600)); err != nil {
		t.Fatal(err)
	}
	if plain, err := storeKeyIn(t, current).Open(sealed); string(plain) != "hunter2" {
		t.Errorf("both keys opened %q, %v", plain, err)
	}
}
