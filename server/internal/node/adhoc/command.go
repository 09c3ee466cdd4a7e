package adhoc

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

const (
	// maxOutput is how much of a command's output is kept.
	maxOutput = 256 << 10
	// maxArgv is just under what Linux allows one argument or variable.
	maxArgv    = 120 << 10
	maxTimeout = 7 * 24 * time.Hour

	withheld  = "(withheld: --show-sensitive shows it to an admin)\n"
	truncated = "the output was cut to at most 256 KiB"
	// hashed starts the sealed note that has the hash of the whole output.
	hashed = "the SHA-256 of the whole output is "
	// leftOut is the executor's word for a gap. It starts the last piece that it sends.
	leftOut = "[output left out]\n"
)

// Command is a program to run once.
type Command struct{ Call *suilv1.CommandCall }

// Validate reports what is wrong with the call.
func (c Command) Validate() error {
	argv, timeout := c.Call.GetArgv(), c.Call.GetTimeout()
	switch all := strings.Join(argv, " "); {
	case len(argv) == 0 || argv[0] == "":
		return errors.New("no program is named")
	case len(all) > maxArgv:
		return fmt.Errorf("the command is longer than %d KiB", maxArgv>>10)
	case strings.ContainsRune(all+c.Call.GetUser(), 0):
		return errors.New("the command has a NUL byte in it")
	case timeout != nil && (!timeout.IsValid() || timeout.AsDuration() <= 0 || timeout.AsDuration() > maxTimeout):
		return errors.New("the timeout must be above 0, and at most 7 days")
	}
	return nil
}

// Catalog returns the record of what runs on a node.
func (c Command) Catalog(node string) (*catalog.Catalog, error) {
	desired := &kind.Command{Name: "exec", Run: c.Call.GetArgv(), User: kind.Account(c.Call.GetUser()), Timeout: c.Call.GetTimeout().AsDuration()}
	argv := new(suilv1.ValueList)
	for _, word := range desired.Run {
		argv.Items = append(argv.Items, textValue(word))
	}
	attributes := []*suilv1.Entry{{Key: "run", Value: &suilv1.Value{Kind: &suilv1.Value_ListValue{ListValue: argv}}}}
	if desired.User != "" {
		attributes = append(attributes, &suilv1.Entry{Key: "user", Value: textValue(string(desired.User))})
	}
	if desired.Timeout != 0 {
		attributes = append(attributes, &suilv1.Entry{Key: "timeout", Value: textValue(desired.Timeout.String())})
	}
	return newCatalog(node, "exec", kind.ID{Kind: "command", Name: desired.Name}, desired, attributes...)
}

// Changes reports that a command may change its node.
func (Command) Changes() bool { return true }

// Run runs the command of a catalogue, in one round trip. What it prints is only in the report, sealed.
func (Command) Run(ctx context.Context, conn grpc.ClientConnInterface, c *catalog.Catalog, key *secret.StoreKey) (*suilv1.Report, error) {
	diff, err := c.Resources[0].Desired.Diff(kind.Input{})
	if err != nil {
		return nil, err
	}
	heard := listener{hash: sha256.New()}
	err = execclient.New(conn).Apply(ctx, []execclient.Operation{{Operation: diff.Operations[0]}}, &heard)

	var report *suilv1.Report
	switch status := heard.result.GetStatus(); {
	case status == executorv1.Status_STATUS_DONE:
		report = newReport(c, suilv1.Outcome_OUTCOME_CHANGED, "")
	case status == executorv1.Status_STATUS_FAILED:
		report = newReport(c, suilv1.Outcome_OUTCOME_FAILED, heard.result.GetError())
	case err != nil:
		report = newReport(c, suilv1.Outcome_OUTCOME_UNKNOWN, "the connection ended before the node answered, so the command may have run: "+err.Error())
	default:
		return newReport(c, suilv1.Outcome_OUTCOME_SKIPPED, "the run was stopped before the command started"), nil
	}
	result := report.GetResources()[0]
	report.OperationsSent, result.Duration = 1, durationpb.New(time.Duration(heard.result.GetNanoseconds()))
	if heard.truncated || heard.gap {
		result.Notes = []string{truncated}
	}
	if len(heard.output) > 0 {
		whole := &suilv1.ResourceResult{Output: spelledOut(heard.output)}
		if !heard.gap {
			whole.Notes = append(slices.Clone(result.GetNotes()), fmt.Sprintf("%s%x", hashed, heard.hash.Sum(nil)))
		}
		encoded, err := proto.Marshal(whole)
		if err != nil {
			return nil, err
		}
		if result.Sealed, err = key.Seal(encoded); err != nil {
			return nil, fmt.Errorf("the command has run, but its output could not be sealed: %w", err)
		}
		result.Output = withheld
	}
	return report, nil
}

// listener keeps the start of one operation's output, and its result.
type listener struct {
	output    []byte
	truncated bool
	// hash is of all that has come, and gap says that the executor has not sent everything.
	hash   hash.Hash
	gap    bool
	result *executorv1.Result
}

func (*listener) Started(int)   {}
func (*listener) Warned(string) {}

func (l *listener) Ended(_ int, result *executorv1.Result) { l.result = result }

func (l *listener) Printed(_ int, output []byte) {
	l.hash.Write(output)
	l.gap = bytes.HasPrefix(output, []byte(leftOut))
	n := min(len(output), maxOutput-len(l.output))
	l.output, l.truncated = append(l.output, output[:n]...), l.truncated || n < len(output)
}

// spelledOut writes each byte that is not UTF-8 as \xNN.
func spelledOut(output []byte) string {
	var text strings.Builder
	for len(output) > 0 {
		r, size := utf8.DecodeRune(output)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, `\x%02x`, output[0])
		} else {
			text.Write(output[:size])
		}
		output = output[size:]
	}
	return text.String()
}

// Result returns how a command ended on a node of its run. The report has been unsealed, and is nil if there is none.
func Result(node *suilv1.RunNode, report *suilv1.Report) *suilv1.CommandResult {
	failure := node.GetRow().GetFailure()
	r := &suilv1.CommandResult{Node: node.GetNode(), Message: failure.GetMessage()}
	switch state := node.GetState(); {
	case state == suilv1.RunNodeState_RUN_NODE_STATE_PENDING:
		r.Outcome = suilv1.CommandOutcome_COMMAND_OUTCOME_NOT_TRIED
	case state == suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED:
		r.Outcome, r.Message = suilv1.CommandOutcome_COMMAND_OUTCOME_SKIPPED, node.GetMessage()
	case state == suilv1.RunNodeState_RUN_NODE_STATE_RUNNING:
	case failure == nil:
		r.Outcome, r.ExitStatus = suilv1.CommandOutcome_COMMAND_OUTCOME_SUCCEEDED, new(int32(0))
	case failure.GetReason() == suilv1.FailureReason_FAILURE_REASON_UNREACHABLE:
		r.Outcome = suilv1.CommandOutcome_COMMAND_OUTCOME_UNREACHABLE
	case failure.GetReason() == suilv1.FailureReason_FAILURE_REASON_INTERRUPTED:
		r.Outcome = suilv1.CommandOutcome_COMMAND_OUTCOME_UNKNOWN
	case isTimeout(failure.GetMessage()):
		r.Outcome = suilv1.CommandOutcome_COMMAND_OUTCOME_TIMED_OUT
	default:
		r.Outcome, r.ExitStatus = suilv1.CommandOutcome_COMMAND_OUTCOME_FAILED, exitStatus(failure.GetMessage())
	}
	for _, result := range report.GetResources() {
		r.Output, r.Truncated = result.GetOutput(), slices.Contains(result.GetNotes(), truncated)
		for _, note := range result.GetNotes() {
			if sum, ok := strings.CutPrefix(note, hashed); ok {
				r.OutputSha256 = sum
			}
		}
	}
	return r
}

// The next two read the executor's own words for how a command ended.

func isTimeout(message string) bool {
	limit, ok := strings.CutPrefix(message, "timed out after ")
	_, err := time.ParseDuration(limit)
	return ok && err == nil
}

func exitStatus(message string) *int32 {
	digits, ok := strings.CutPrefix(message, "exit status ")
	if n, err := strconv.ParseInt(digits, 10, 32); ok && err == nil {
		return new(int32(n))
	}
	return nil
}
