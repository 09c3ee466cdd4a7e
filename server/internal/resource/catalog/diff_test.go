package catalog_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
)

func parse[M proto.Message](t *testing.T, m M, text string) M {
	t.Helper()
	if err := prototext.Unmarshal([]byte(text), m); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestDiffShowsTextAndEdgesButNeitherSideOfASecret(t *testing.T) {
	older := parse(t, new(suilv1.Catalog), `resources {
		id {name: "a"} position {line: 1}
		attributes {key: "content" value {string_value: "x\n"}}
		attributes {key: "stdin" value {string_value: "was public"}}
		attributes {key: "uid" value {int_value: 1}}
	}`)
	newer := parse(t, new(suilv1.Catalog), `resources {
		id {name: "a"} position {line: 2} requires {kind: "file" name: "/b"}
		attributes {key: "content" value {string_value: "y\n"}}
		attributes {key: "stdin" value {secret_digest: "sha256:00"}}
	}`)
	want := parse(t, new(suilv1.ResourceDiff), `id {name: "a"} kind: DIFF_KIND_MODIFIED
		changes {attribute: "content" diff: "--- before\n+++ after\n@@ -1 +1 @@\n-x\n+y\n"}
		changes {attribute: "stdin" sensitive: true}
		changes {attribute: "requires" after: "file[/b]"}
		changes {attribute: "uid" before: "1"}`)
	if diff := cmp.Diff([]*suilv1.ResourceDiff{want}, catalog.Diff(older, newer), protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
}

func TestDiffIsEmptyOnlyForEqualCatalogues(t *testing.T) {
	catalogs := rapid.Custom(func(t *rapid.T) *suilv1.Catalog {
		c := new(suilv1.Catalog)
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3, rapid.ID).Draw(t, "names") {
			c.Resources = append(c.Resources, &suilv1.Resource{Id: &suilv1.ResourceId{Name: name}, Guard: rapid.Bool().Draw(t, "guard")})
		}
		return c
	})
	rapid.Check(t, func(t *rapid.T) {
		older, newer := catalogs.Draw(t, "older"), catalogs.Draw(t, "newer")
		if diffs := catalog.Diff(older, newer); (diffs == nil) != proto.Equal(older, newer) {
			t.Fatalf("got %v", diffs)
		}
	})
}
