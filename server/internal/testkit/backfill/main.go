// Backfill makes up a history for the benchmarks in test/scale. It is not shipped.
//
//	backfill -state DIR -rows N <NODES
//
// The history is an apply of the nodes and then a scheduled run of each every 30
// minutes, up to now. One in a hundred of those repairs drift. Of the others, each
// node keeps only its last run. No run has events, a report or a catalogue.
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
	"suil.dev/suil/server/internal/store/statedir"
)

const (
	interval = 30 * time.Minute
	// batch is how many rows one transaction adds.
	batch = 5000
)

func main() {
	dir, rows := flag.String("state", "", "the state folder to fill"), flag.Int("rows", 0, "how many rows to add")
	flag.Parse()
	if err := fill(context.Background(), *dir, *rows); err != nil {
		fmt.Fprintln(os.Stderr, "backfill:", err)
		os.Exit(1)
	}
}

func fill(ctx context.Context, dir string, rows int) (err error) {
	input, err := io.ReadAll(os.Stdin)
	nodes := strings.Fields(string(input))
	if err != nil || len(nodes) == 0 || dir == "" {
		return errors.Join(err, errors.New("give -state, and the names of nodes as input"))
	}
	s := statedir.New(dir, ledgerrow.AccountID(ledgerrow.DefaultAccount), rollout.Recover)
	defer func() { err = errors.Join(err, s.Close()) }()

	h := history{nodes: nodes, rows: rows, gap: interval / time.Duration(len(nodes))}
	h.start = time.Now().Add(-time.Duration(rows) * h.gap)
	h.apply = h.run(0, suilv1.Trigger_TRIGGER_PUSH, "user:admin", nil)
	for first := 0; first < rows && err == nil; first += batch {
		err = s.Update(ctx, func(tx store.Tx) (err error) {
			for i := first; i < min(first+batch, rows) && err == nil; i++ {
				err = h.add(tx, i)
			}
			return err
		})
	}
	return err
}

// history numbers its rows from 0. Each starts a gap after the last.
type history struct {
	nodes []string
	rows  int
	start time.Time
	gap   time.Duration
	apply *suilv1.Run
}

func (h history) time(row int) time.Time { return h.start.Add(time.Duration(row) * h.gap) }

// id returns a UUIDv7 of a row's time.
func (h history) id(row int) string {
	id := uuid.Must(uuid.NewV7())
	copy(id[:6], binary.BigEndian.AppendUint64(nil, uint64(h.time(row).UnixMilli()))[2:])
	return id.String()
}

func (h history) run(row int, trigger suilv1.Trigger, actor string, nodes []string) *suilv1.Run {
	return &suilv1.Run{
		Id: h.id(row), Mode: suilv1.RunMode_RUN_MODE_APPLY, State: suilv1.RunState_RUN_STATE_SUCCEEDED, Revision: strings.Repeat("5e", 32),
		Targets: &suilv1.Selector{Nodes: nodes}, Trigger: trigger, TriggeredBy: actor,
		StartedAt: timestamppb.New(h.time(row)), FinishedAt: timestamppb.New(h.time(row + 1)),
	}
}

func (h history) add(tx store.Tx, i int) error {
	round, number := i/len(h.nodes), i%len(h.nodes)
	name := h.nodes[number]
	run, position := h.apply, number+1
	var errs []error
	if round == 0 {
		errs = append(errs, tx.PutFacts(name, facts(name)), tx.PutMachine(&storev1.Machine{Node: name, Hold: &storev1.Hold{Revision: run.GetRevision()}}))
	} else {
		run, position = h.run(i, suilv1.Trigger_TRIGGER_INTERVAL, "schedule:enforce", []string{name}), 1
	}

	row := &suilv1.ConvergenceRun{
		Id: h.id(i), AccountId: tx.Account().String(), ResourceId: ledgerrow.MachineID(tx.Account(), name), Node: name,
		Tool: suilv1.Tool_TOOL_SUIL, Trigger: run.GetTrigger(), TriggeredBy: run.GetTriggeredBy(), StartedAt: timestamppb.New(h.time(i)),
		ReportRef: run.GetId() + "/" + name, ExternalRef: run.GetId(), SiteRevision: run.GetRevision(),
	}
	drifted := round > 0 && (round-number)%100 == 0
	report := report(name, drifted)
	ledgerrow.Finish(row, report, h.time(i+1))
	if repeated := round > 0 && !drifted && i+len(h.nodes) < h.rows; repeated {
		return ledger.Record(tx, row, report, nil)
	}
	return errors.Join(append(errs,
		tx.PutRun(&storev1.Run{Info: run}),
		tx.PutProgress(&storev1.Progress{RunId: run.GetId(), Over: true, Counts: &suilv1.NodeCounts{Total: int32(position)}}),
		tx.PutRunNode(&storev1.RunNode{
			RunId: run.GetId(), Node: name, Position: int32(position), State: suilv1.RunNodeState_RUN_NODE_STATE_FINISHED, RowId: row.GetId(),
		}),
		ledger.Record(tx, row, report, nil),
	)...)
}

func facts(node string) *suilv1.Facts {
	facts := compile.AssumedFacts(node, nil)
	disk := &suilv1.Mount{Path: "/srv/disk", Source: "/dev/vda", Type: "ext4", Options: []string{"rw", "nosuid", "nodev", "relatime"}}
	facts.Mounts = slices.Repeat([]*suilv1.Mount{disk}, 20)
	return facts
}

func report(node string, drifted bool) *suilv1.Report {
	result := &suilv1.ResourceResult{Id: &suilv1.ResourceId{Kind: "file", Name: "/etc/motd"}, Outcome: suilv1.Outcome_OUTCOME_UNCHANGED}
	report := &suilv1.Report{
		Node: node, CatalogDigest: "sha256:" + strings.Repeat("c4", 32),
		Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED, Resources: []*suilv1.ResourceResult{result},
	}
	if drifted {
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
		result.Outcome, result.Cause = suilv1.Outcome_OUTCOME_CHANGED, suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE
		result.Changes = []*suilv1.Change{{Attribute: "mode", Before: "0666", After: "0644"}}
	}
	return report
}
