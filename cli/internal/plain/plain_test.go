package plain_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// These bytes are a promise to users' scripts.
func TestJSONOfMessages(t *testing.T) {
	for _, c := range []struct {
		message proto.Message
		want    string
	}{
		{
			&suilv1.Event{
				Sequence: math.MaxInt64, Time: timestamppb.New(time.Unix(86400, 5e8)), Node: "h1",
				Kind: &suilv1.Event_NodeProgressed{NodeProgressed: &suilv1.NodeProgressed{Phase: suilv1.Phase_PHASE_APPLYING}},
			},
			`{"sequence":9223372036854775807,"time":"1970-01-02T00:00:00.5Z","run_id":"","node":"h1","kind":"node_progressed","node_progressed":{"phase":"applying"}}`,
		},
		{&suilv1.Failure{Message: "<a> & \x1b\u009b\n"}, `{"reason":null,"message":"<a> & \u001b\u009b\n","hint":""}`},
		{&suilv1.NodeProgressed{Phase: 99}, `{"phase":"unrecognized"}`},
		{&suilv1.Selector{Labels: map[string]string{"b": "2", "a": "1"}}, `{"nodes":[],"roles":[],"labels":{"a":"1","b":"2"},"groups":[]}`},
		{&suilv1.Limit{Max: 2}, `{"selector":null,"max":2}`},
		{durationpb.New(1500 * time.Millisecond), `1.5`},
		{
			&suilv1.ValueMap{Entries: []*suilv1.Entry{
				plain.Entry("z", plain.Bytes([]byte{0xff})),
				plain.Entry("a", &suilv1.Value{Kind: &suilv1.Value_SecretDigest{SecretDigest: "sha256:ab"}}),
				plain.Entry("none", nil),
			}},
			`{"z":{"base64":"/w=="},"a":"sha256:ab","none":null}`,
		},
	} {
		if got := string(plain.JSONLine(plain.Message(c.message))); got != c.want+"\n" {
			t.Errorf("got  %swant %s", got, c.want)
		}
	}
}

func TestAttributesAreAnObject(t *testing.T) {
	resource := &suilv1.Resource{Attributes: []*suilv1.Entry{plain.Entry("mode", plain.String("0644"))}}
	if got := string(plain.JSON(plain.Message(resource))); !strings.Contains(got, "\n  \"attributes\": {\n    \"mode\": \"0644\"\n  },\n") {
		t.Errorf("got %s", got)
	}
}

func TestAnyTextSurvivesAndIsSafeToShow(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(" \t\n\r#:-a1\x1b\u0085"))),
		rapid.SampledFrom([]string{"no", "1.10", "0644", "null", "~", "<<", "true", "2020-01-01"}))
	rapid.Check(t, func(t *rapid.T) {
		key, item := text.Draw(t, "key"), text.Draw(t, "item")
		value := plain.Map(plain.Entry(key, plain.List([]string{item}, plain.String)))
		want := map[string]any{key: []any{item}}

		foreign, _ := json.Marshal(want)
		for _, document := range [][]byte{plain.JSON(value), plain.SafeJSON(string(foreign))} {
			var got map[string]any
			if err := json.Unmarshal(document, &got); err != nil || !cmp.Equal(got, want) {
				t.Fatalf("%s: got %q, %v", document, got, err)
			}
			if strings.ContainsFunc(strings.ReplaceAll(string(document), "\n", ""), styled.Unsafe) {
				t.Fatalf("unsafe: %q", document)
			}
		}

		var got map[string]any
		document, err := plain.YAML(value)
		if err == nil {
			err = yaml.Unmarshal(document, &got)
		}
		if err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%s: got %q, %v", document, got, err)
		}
	})
}
