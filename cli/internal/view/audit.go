package view

import (
	"cmp"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// AuditEntries is the table of who did what.
func AuditEntries() Table[*suilv1.AuditEntry] {
	return Table[*suilv1.AuditEntry]{
		csvOnly("id", (*suilv1.AuditEntry).GetId),
		timeColumn("time", (*suilv1.AuditEntry).GetTime),
		textColumn("actor", (*suilv1.AuditEntry).GetActor),
		wordColumn("action", (*suilv1.AuditEntry).GetAction),
		idColumn("subject", (*suilv1.AuditEntry).GetSubject, shortenIDs),
		idColumn("detail", (*suilv1.AuditEntry).GetDetail, shortenIDs),
		csvOnly("environments", func(e *suilv1.AuditEntry) string { return strings.Join(e.GetEnvironments(), ",") }),
		csvOnly("commit", (*suilv1.AuditEntry).GetCommit),
	}
}

// shortenIDs writes the ids of runs, the commits and the digests in a text as other tables do.
func shortenIDs(text string) string {
	return phrase.LongID.ReplaceAllStringFunc(text, func(id string) string {
		if strings.Contains(id, "-") {
			return phrase.ShortRun(id)
		}
		return phrase.ShortHash(id)
	})
}

// Caller describes whom a server takes the user for. The embedded server has no address.
func Caller(server string, caller *suilv1.GetCallerResponse) []styled.Line {
	token := caller.GetToken()
	scope := slices.Clone(token.GetEnvironments())
	for i, name := range scope {
		if slices.Contains(caller.GetMissingEnvironments(), name) {
			scope[i] += " (not in the policy, so it covers no node)"
		}
	}
	return properties(
		"Server", cmp.Or(server, "none: suilctl runs its own"),
		"Actor", token.GetActor(),
		"Person", token.GetPerson(),
		"Role", Words(token.GetRole()),
		"Scope", cmp.Or(strings.Join(scope, ", "), "every node"),
		"Expires", localTime(token.GetExpiresAt()),
	)
}
