package kv

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/internal/piece"
)

// recordTypes returns an empty record for each table whose values are messages.
func recordTypes() map[table]proto.Message {
	return map[table]proto.Message{
		tokens: &storev1.Token{}, auditEntries: &suilv1.AuditEntry{},
		contentUses: &wrapperspb.Int64Value{}, pieceUses: &wrapperspb.Int64Value{},
		retentions: &durationpb.Duration{}, expiring: &storev1.Expiring{},
		counters: &storev1.Counters{}, fleetEvents: &suilv1.FleetEvent{}, webhooks: &storev1.Webhook{},
		standings: &storev1.Standing{}, pauses: &suilv1.Pause{}, appointments: &storev1.Appointment{},
		summaries: &storev1.Summary{}, inventories: &storev1.Inventory{}, changes: &suilv1.RunChanges{}, activities: &suilv1.Activity{},
		usages: &storev1.Usage{}, usageEvents: &storev1.Usage{},
		machines: &storev1.Machine{}, nodeFacts: &suilv1.Facts{}, systems: &suilv1.OperatingSystem{},
		packageLists: &storev1.PackageList{}, packageShards: &storev1.PackageShard{}, packageShardUses: &wrapperspb.Int64Value{},
		rows: &suilv1.ConvergenceRun{}, rowTemplates: &suilv1.ConvergenceRun{}, rowTemplateUses: &wrapperspb.Int64Value{},
		revisions: &storev1.Revision{}, pushes: &suilv1.Push{},
		runs: &storev1.Run{}, briefRuns: &storev1.Run{}, progresses: &storev1.Progress{}, runNodes: &storev1.RunNode{},
		claims: &storev1.Claim{}, events: &suilv1.Event{}, requests: &storev1.Request{},
		calendars: &storev1.Calendar{}, originals: &storev1.Original{}, policies: &suilv1.Policy{}, positions: &storev1.Position{},
	}
}

// CheckTable decodes every record of a table, and returns the first error.
func (t *Tx) CheckTable(name string) error {
	if table(name) == chunks {
		return t.checkFiles()
	}
	record := recordTypes()[table(name)]
	for k, value := range t.ascending(table(name), nil, nil) {
		var err error
		switch {
		case record != nil:
			err = proto.Unmarshal(value, record)
		case table(name) == packedRows:
			_, err = t.unpack(k, value)
		case table(name) == pieces:
			err = checkPiece(k, value)
		case table(name) == contents:
			err = t.checkContent(value)
		}
		if err != nil {
			return fmt.Errorf("a record in its table %q cannot be read: %w", name, err)
		}
	}
	return nil
}

// checkFiles compares each file with the sum that names it. One without its last chunk is an upload that did not end.
func (t *Tx) checkFiles() error {
	hasher, index := sha256.New(), 0
	for k, data := range t.ascending(chunks, nil, nil) {
		if bytes.HasSuffix(k, key(nil).number(0)) {
			hasher.Reset()
			index = 0
		}
		hasher.Write(data)
		if len(data) < store.ChunkSize && !bytes.Equal(k, chunkKey(hex.EncodeToString(hasher.Sum(nil)), index)) {
			return errors.New("a file of a site does not have its checksum")
		}
		index++
	}
	return nil
}

func checkPiece(sum, compressed []byte) error {
	data, err := piece.Join([][]byte{compressed})
	if found := sha256.Sum256(data); err == nil && !bytes.Equal(found[:], sum) {
		return errors.New("its checksum is wrong")
	}
	return err
}

func (t *Tx) checkContent(sums []byte) error {
	for _, sum := range splitSums(sums) {
		if !t.has(pieces, sum) {
			return errors.New("a piece of it is missing")
		}
	}
	return nil
}
