package converge

import (
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/secret"
)

// Limits on the text that a node can put in a report.
const (
	maxMessage = 4 << 10
	maxNotes   = 20
	maxOutput  = 8 << 10
)

// reporter is the one exit of a run: every event and the report leave through
// it. The rest of the package handles raw text, and need not think of secrets.
type reporter struct {
	node string
	sink func(*suilv1.Event)
	// emitting keeps calls of sink apart, since a slow observation is named by a timer.
	emitting sync.Mutex
	// delays is nil until there is a session.
	delays *Delays
	// These are nil until there is a catalogue, and so a secret to hide.
	scrubber  *secret.Scrubber
	sensitive *sensitivity

	phase    suilv1.Phase
	warnings []string
}

// redact makes every string in a message fit to show and store, in place: free
// of secrets, valid UTF-8, and short. A new field is redacted without being listed.
func (r *reporter) redact(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch field.Name() {
		case "node", "catalog_digest", "id", "module", "position", "unmanaged":
			// Readers match on these, and the redacted catalogue shows them too.
		default:
			if !field.IsList() {
				m.Set(field, r.redactValue(field, value))
				break
			}
			for i, list := 0, value.List(); i < list.Len(); i++ {
				list.Set(i, r.redactValue(field, list.Get(i)))
			}
		}
		return true
	})
}

func (r *reporter) redactValue(field protoreflect.FieldDescriptor, value protoreflect.Value) protoreflect.Value {
	switch field.Kind() {
	case protoreflect.MessageKind:
		r.redact(value.Message())
	case protoreflect.StringKind:
		// Cutting first could leave half of a secret. The kinds limit their own diffs.
		text := validText(r.scrubber.Scrub(value.String()))
		if field.Name() != "diff" {
			text = phrase.Clip(text, maxMessage)
		}
		return protoreflect.ValueOfString(text)
	}
	return value
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func firstNotes(notes []string) []string { return notes[:min(len(notes), maxNotes)] }

// result returns a resource's result, redacted.
func (r *reporter) result(res *resource) *suilv1.ResourceResult {
	result := &suilv1.ResourceResult{
		Id: res.ID, Module: res.Module, Position: res.Position, Outcome: res.outcome, Message: r.message(res),
		Changes: r.sensitive.withhold(res, res.changes), Cause: res.cause, Notes: r.notes(res), Duration: proto.CloneOf(res.took),
		FailsForNow: res.failsForNow,
	}
	for _, takeover := range res.takeovers {
		result.Takeovers = append(result.Takeovers, proto.CloneOf(takeover))
	}
	r.redact(result.ProtoReflect())
	if res.output != nil {
		result.Output = strings.ToValidUTF8(res.output.tail, "")
	}
	result.Sealed = r.seal(res)
	return result
}

// complete adds the warnings and results to a report, and redacts it. The notes
// of a resource that matched become warnings, since no event carries them.
func (r *reporter) complete(report *suilv1.Report, all resources) *suilv1.Report {
	report.Node, report.Warnings, report.SlowObservations = r.node, r.warnings, r.delays.list()
	for _, res := range all.with(unchanged) {
		for _, note := range r.notes(res) {
			report.Warnings = append(report.Warnings, res.id.String()+": "+note)
		}
	}
	for _, res := range all.with(unchanged, changed, wouldChange) {
		if res.atBoot != "" {
			report.Warnings = append(report.Warnings, res.id.String()+": left for the first boot, when "+res.atBoot)
		}
		if res.remark != "" {
			report.Warnings = append(report.Warnings, res.id.String()+": "+res.remark)
		}
	}
	if failure := report.GetFailure(); failure != nil {
		for _, res := range all.with(failed) {
			if shown := r.message(res); shown != res.message {
				failure.Message = strings.ReplaceAll(failure.GetMessage(), res.message, shown)
			}
		}
	}
	r.redact(report.ProtoReflect())
	for _, res := range all {
		report.Resources = append(report.Resources, r.result(res))
	}
	return report
}

func (r *reporter) warn(warnings ...string) { r.warnings = append(r.warnings, warnings...) }

// emit redacts an event and sends it.
func (r *reporter) emit(event *suilv1.Event) {
	r.redact(event.ProtoReflect())
	r.emitRedacted(event)
}

// emitRedacted is for results and output. Scrubbing twice could garble the mask.
func (r *reporter) emitRedacted(event *suilv1.Event) {
	if event.Node = r.node; r.sink != nil {
		r.emitting.Lock()
		defer r.emitting.Unlock()
		r.sink(event)
	}
}

func (r *reporter) enter(phase suilv1.Phase) {
	if phase != r.phase {
		r.phase = phase
		r.emit(&suilv1.Event{Kind: &suilv1.Event_NodeProgressed{NodeProgressed: &suilv1.NodeProgressed{Phase: phase}}})
	}
}

func (r *reporter) started(rs resources) {
	for _, res := range rs {
		r.emit(&suilv1.Event{Kind: &suilv1.Event_ResourceStarted{ResourceStarted: &suilv1.ResourceStarted{Id: res.ID}}})
	}
}

// finished emits the results of the resources, except those that matched without running anything.
func (r *reporter) finished(rs ...*resource) {
	for _, res := range rs {
		if !res.is(unchanged) || res.took != nil {
			r.emitRedacted(&suilv1.Event{Kind: &suilv1.Event_ResourceFinished{ResourceFinished: &suilv1.ResourceFinished{Result: r.result(res)}}})
		}
	}
}
