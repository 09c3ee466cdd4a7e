package upgrade_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testpg"
)

// A question has one of its fields set.
type question struct {
	// Suilctl is a command, less its --json.
	Suilctl []string `json:"suilctl,omitempty"`
	// Table is one of those that users may query in PostgreSQL.
	Table string `json:"table,omitempty"`
	// Audit asks for the audit log, which only the API lists.
	Audit bool `json:"audit,omitempty"`
}

func (q question) String() string {
	switch {
	case q.Audit:
		return "the audit log"
	case q.Table != "":
		return "the table " + q.Table
	}
	return "suilctl " + strings.Join(q.Suilctl, " ")
}

type answer struct {
	question
	Status int `json:"status"`
	// Printed is a series of JSON values. Their shape is the release's, which today's types need not fit.
	Printed []any `json:"printed"`
}

// saysExpired reports whether the answer is an error about detail that retention has removed.
func (a answer) saysExpired() bool {
	if len(a.Printed) != 1 {
		return false
	}
	line, _ := a.Printed[0].(map[string]any)
	return strings.Contains(fmt.Sprint(line["error"]), "expired")
}

// ask returns the answer, less all that depends on the time that has passed since the store was stopped.
func (s *server) ask(q question, stoppedAt time.Time) answer {
	s.Helper()
	var r result
	switch {
	case q.Audit:
		r.stdout = s.auditLog()
	case q.Table != "":
		r.stdout = must(testpg.Query(s.database+"&timezone=UTC", "SELECT json_agg(t ORDER BY id) FROM "+q.Table+" AS t"))(s.T)
	default:
		r = s.try(slices.Concat(q.Suilctl, []string{"--json"})...)
	}
	a := answer{question: q, Status: r.status}
	decoder := json.NewDecoder(strings.NewReader(r.stdout))
	for decoder.More() {
		var value any
		check(s.T, decoder.Decode(&value))
		a.Printed = append(a.Printed, asOf(stoppedAt, value))
	}
	return a
}

func (s *server) auditLog() string {
	s.Helper()
	trust := must(credentials.NewClientTLSFromFile(s.caFile(), ""))(s.T)
	conn := must(grpc.NewClient(s.address, grpc.WithTransportCredentials(trust), grpc.WithNoProxy()))(s.T)
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(s.Context(), "authorization", "Bearer "+s.adminToken())
	page := must(suilv1.NewAuditServiceClient(conn).ListAuditEntries(ctx, &suilv1.ListAuditEntriesRequest{}))(s.T)
	var entries []string
	for _, entry := range page.GetEntries() {
		entries = append(entries, string(must(protojson.Marshal(entry))(s.T)))
	}
	return "[" + strings.Join(entries, ",") + "]"
}

// asOf takes out of a printed value what a server adds by itself once it runs again.
func asOf(stoppedAt time.Time, value any) any {
	isLater := func(item any) bool {
		record, _ := item.(map[string]any)
		return slices.ContainsFunc([]string{"started_at", "created_at", "time", "period_end"}, func(key string) bool {
			text, _ := record[key].(string)
			at, err := time.Parse(time.RFC3339, text)
			return err == nil && at.After(stoppedAt)
		})
	}
	switch value := value.(type) {
	case []any: // Scheduled runs, their rows, events, and the new admin's token.
		value = slices.DeleteFunc(value, isLater)
		for _, item := range value {
			asOf(stoppedAt, item)
		}
		return value
	case map[string]any:
		if isLater(value) { // The month that was open gets its usage events when it closes.
			delete(value, "usage_events")
		}
		if isLater(value["last_run"]) { // A scheduled run has started already.
			value["last_run"] = superseded{}
		}
	}
	return value
}

// superseded stands for a value that the running server has replaced.
type superseded struct{}

// differences lists where got departs from want. It may have further keys.
func differences(path string, want, got any) (found []string) {
	if _, ok := got.(superseded); ok {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		if !ok {
			return []string{path + " is no longer an object"}
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if value, ok := got[key]; ok {
				found = append(found, differences(path+"."+key, want[key], value)...)
			} else {
				found = append(found, path+"."+key+" is missing")
			}
		}
	case []any:
		got, ok := got.([]any)
		if !ok || len(got) != len(want) {
			return []string{fmt.Sprintf("%s has %d items, and had %d", path, len(got), len(want))}
		}
		for i := range want {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
		}
	default:
		if got != want {
			return []string{fmt.Sprintf("%s is %#v, and was %#v", path, got, want)}
		}
	}
	return found
}

func TestOnlyNewKeysAreNoDifference(t *testing.T) {
	const released = `{"nodes": [{"name": "web1", "pause": null}]}`
	for today, want := range map[string]string{
		`{"nodes": [{"name": "web1", "pause": null, "zone": "a"}]}`: "",
		`{"nodes": [{"name": "web2", "pause": null}]}`:              `.nodes[0].name is "web2", and was "web1"`,
		`{"nodes": [{"name": "web1"}]}`:                             ".nodes[0].pause is missing",
		`{"nodes": ["web1"]}`:                                       ".nodes[0] is no longer an object",
		`{"nodes": []}`:                                             ".nodes has 0 items, and had 1",
	} {
		var before, after any
		check(t, json.Unmarshal([]byte(released), &before))
		check(t, json.Unmarshal([]byte(today), &after))
		if got := strings.Join(differences("", before, after), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", today, got, want)
		}
	}
}
