// Package adhoc runs one command on a node, or reads one file from it. Neither has a state to
// compare, to verify or to undo, so each takes one login and needs nothing of package converge
// but a session.
package adhoc

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// maxMessage limits the text that a node can put in a failure.
const maxMessage = 1 << 10

// newCatalog returns a catalogue of one resource, which has no secret in it.
func newCatalog(node, module string, id kind.ID, desired kind.Resource, attributes ...*suilv1.Entry) (*catalog.Catalog, error) {
	shown := &suilv1.Resource{Id: id.Proto(), Module: module, Attributes: attributes}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(shown)
	return &catalog.Catalog{
		Node: node, Once: true, Config: &suilv1.ValueMap{}, Modules: []catalog.Module{{Name: module}},
		Resources: []*catalog.Resource{{ID: id.Proto(), Module: module, Desired: desired}},
		Redacted: &suilv1.Catalog{
			Node: node, Modules: []string{module}, Resources: []*suilv1.Resource{shown}, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(encoded)),
		},
	}, err
}

func textValue(text string) *suilv1.Value {
	return &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: text}}
}

// newReport returns the report of a catalogue whose one resource ended so.
func newReport(c *catalog.Catalog, outcome suilv1.Outcome, message string) *suilv1.Report {
	message = strings.ToValidUTF8(message[:min(len(message), maxMessage)], "\uFFFD")
	result := &suilv1.ResourceResult{Id: c.Resources[0].ID, Module: c.Resources[0].Module, Outcome: outcome, Message: message}
	report := &suilv1.Report{
		Node: c.Node, CatalogDigest: c.Redacted.GetDigest(), Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED,
		Resources: []*suilv1.ResourceResult{result},
	}
	switch outcome {
	case suilv1.Outcome_OUTCOME_UNCHANGED:
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED
	case suilv1.Outcome_OUTCOME_CHANGED:
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
	case suilv1.Outcome_OUTCOME_FAILED:
		report.Failure = &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_APPLY, Message: message}
	default:
		report.Failure = &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_INTERRUPTED, Message: message}
	}
	return report
}
