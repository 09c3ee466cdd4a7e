package token_test

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

func TestASignInEndsAfterTwelveHoursAndCannotStartAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := bolt.Open(filepath.Join(t.TempDir(), "store.db"), uuid.New())
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		var started *suilv1.SignInResponse
		err = s.Update(t.Context(), func(tx store.Tx) error {
			secret := token.NewSecret()
			_, err := token.Create(tx, "user:admin", &suilv1.CreateTokenRequest{Name: "ann_b", Role: suilv1.AccessRole_ACCESS_ROLE_VIEWER}, secret)
			if err == nil {
				started, err = token.SignIn(tx, secret)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}

		time.Sleep(12*time.Hour - time.Second)
		if caller, err := token.Check(t.Context(), s, started.GetSecret()); caller.GetName() != "ann_b" {
			t.Errorf("before its end the sign-in is %v, %v", caller, err)
		}
		err = s.Update(t.Context(), func(tx store.Tx) error {
			_, err := token.SignIn(tx, started.GetSecret())
			return err
		})
		if fault.CodeOf(err) != fault.Denied {
			t.Errorf("signing in with a sign-in got %v", err)
		}
		time.Sleep(time.Second)
		if _, err := token.Check(t.Context(), s, started.GetSecret()); fault.CodeOf(err) != fault.Unauthenticated {
			t.Errorf("after its end the sign-in got %v", err)
		}
	})
}
