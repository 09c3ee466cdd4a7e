package download_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"suil.dev/suil/server/internal/resource/download"
)

func TestARedirectTellsTheNextHostNothingOfTheFirstURL(t *testing.T) {
	next := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := fmt.Sprint(r.URL, r.Header); strings.Contains(got, "hunter2") || r.Header.Get("Authorization") != "" {
			t.Errorf("the next host got %s", got)
		}
		fmt.Fprint(w, "app")
	}))
	defer next.Close()
	first := httptest.NewServer(http.RedirectHandler(next.URL, http.StatusFound))
	defer first.Close()
	address := strings.Replace(first.URL, "//", "//me:hunter2@", 1) + "/app?token=hunter2"
	if _, err := download.New(t.TempDir()).Fetch(t.Context(), address, fmt.Sprintf("%x", sha256.Sum256([]byte("app")))); err != nil {
		t.Error(err)
	}
}
