package kv

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// A node that stays as it is has rows that differ only in their ids and times. So a row is
// packed: it keeps those, and names a template with all the rest, which equal rows share.
// In these tables a UUID is its 16 bytes.
const (
	packedRows          table = "packed row"            // id
	packedRowsByMachine table = "packed row by machine" // the machine's last 8 bytes, start, id
	packedRowsByJob     table = "packed row by job"     // external_ref, id
	rowTemplates        table = "row template"          // half its SHA-256
	rowTemplateUses     table = "row template use"      // the same
)

// packedRow has a fixed size, so finishing a row never splits the page that holds it.
type packedRow struct {
	Template          [sha256.Size / 2]byte
	Job               uuid.UUID
	Started, Finished int64 // in Unix microseconds
}

// uuidKey returns the bytes of a UUID, or nil unless they would print as s again.
func uuidKey(s string) key {
	id, err := uuid.Parse(s)
	if err != nil || id.String() != s {
		return nil
	}
	return id[:]
}

// packable is true of all of Suil's own rows. An imported one has its tool's kind of job id.
func packable(row *suilv1.ConvergenceRun) bool {
	return uuidKey(row.GetId()) != nil && uuidKey(row.GetResourceId()) != nil && uuidKey(row.GetExternalRef()) != nil &&
		strings.HasPrefix(row.GetReportRef(), row.GetExternalRef())
}

func packedMachineKey(machine string) key {
	id, _ := uuid.Parse(machine) // No row has the nil UUID.
	return id[8:]
}

// packedIndexKeys returns a row's keys in packedRowsByMachine and packedRowsByJob.
func packedIndexKeys(row *suilv1.ConvergenceRun) (byMachine, byJob key) {
	id := string(uuidKey(row.GetId()))
	return packedMachineKey(row.GetResourceId()).number(row.GetStartedAt().AsTime().UnixMicro()).last(id), uuidKey(row.GetExternalRef()).last(id)
}

// putPacked adds a packed row, or replaces one.
func (t *Tx) putPacked(row *suilv1.ConvergenceRun) error {
	template := proto.CloneOf(row)
	template.ReportRef = strings.TrimPrefix(row.GetReportRef(), row.GetExternalRef())
	template.Id, template.ExternalRef, template.StartedAt, template.FinishedAt = "", "", nil, nil
	shared, err := proto.MarshalOptions{Deterministic: true}.Marshal(template)
	if err != nil {
		return err
	}
	packed := packedRow{
		Job:     uuid.MustParse(row.GetExternalRef()),
		Started: row.GetStartedAt().AsTime().UnixMicro(), Finished: row.GetFinishedAt().AsTime().UnixMicro(),
	}
	sum := sha256.Sum256(shared)
	copy(packed.Template[:], sum[:])
	added, err := t.count(rowTemplateUses, [][]byte{packed.Template[:]}, +1)
	if len(added) > 0 {
		err = t.putBytes(rowTemplates, added[0], shared)
	}
	if err != nil {
		return err
	}
	value, err := binary.Append(nil, binary.BigEndian, packed)
	if err != nil {
		return err
	}
	id := uuidKey(row.GetId())
	if stored := t.peek(packedRows, id); stored != nil {
		return errors.Join(t.releaseTemplate(stored), t.putBytes(packedRows, id, value))
	}
	byMachine, byJob := packedIndexKeys(row)
	return errors.Join(t.putBytes(packedRows, id, value), t.putBytes(packedRowsByMachine, byMachine, nil), t.putBytes(packedRowsByJob, byJob, nil))
}

// deletePacked removes a row, if it is stored packed.
func (t *Tx) deletePacked(row *suilv1.ConvergenceRun) error {
	id := uuidKey(row.GetId())
	stored := t.peek(packedRows, id)
	if stored == nil {
		return nil
	}
	byMachine, byJob := packedIndexKeys(row)
	return errors.Join(t.releaseTemplate(stored), t.delete(packedRows, id), t.delete(packedRowsByMachine, byMachine), t.delete(packedRowsByJob, byJob))
}

func (t *Tx) releaseTemplate(value []byte) error {
	packed, err := decodePacked(value)
	if err != nil {
		return err
	}
	unused, err := t.count(rowTemplateUses, [][]byte{packed.Template[:]}, -1)
	if len(unused) == 0 {
		return err
	}
	return t.delete(rowTemplates, unused[0])
}

func decodePacked(value []byte) (packed packedRow, err error) {
	if _, err = binary.Decode(value, binary.BigEndian, &packed); err != nil {
		err = fmt.Errorf("the store holds a damaged row: %w", err)
	}
	return packed, err
}

// unpack returns the row of an entry of packedRows.
func (t *Tx) unpack(id, value []byte) (*suilv1.ConvergenceRun, error) {
	packed, err := decodePacked(value)
	if err != nil {
		return nil, err
	}
	rowID, err := uuid.FromBytes(id)
	shared := t.peek(rowTemplates, packed.Template[:])
	if err != nil || shared == nil {
		return nil, fmt.Errorf("the store holds a damaged row %x", id)
	}
	row, err := decode[suilv1.ConvergenceRun](shared)
	if err != nil {
		return nil, err
	}
	row.Id, row.ExternalRef, row.ReportRef = rowID.String(), packed.Job.String(), packed.Job.String()+row.GetReportRef()
	row.StartedAt = timestamppb.New(time.UnixMicro(packed.Started))
	if row.GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNSPECIFIED {
		row.FinishedAt = timestamppb.New(time.UnixMicro(packed.Finished))
	}
	return row, nil
}

// listPacked returns up to limit rows. The entries are those of packedRows or of one of its
// indexes, whose keys all end in the row's id.
func (t *Tx) listPacked(from entries, limit int) (found []*suilv1.ConvergenceRun, _ error) {
	for k := range from {
		if len(found) >= limit {
			break
		}
		id := k[max(0, len(k)-len(uuid.Nil)):]
		row, err := t.unpack(id, t.peek(packedRows, id))
		if err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, nil
}

func (t *Tx) copyPacked(to *Tx) error {
	for id, value := range t.ascending(packedRows, nil, nil) {
		row, err := t.unpack(id, value)
		if err != nil {
			return err
		}
		if err := to.WriteRow(row); err != nil {
			return err
		}
	}
	return nil
}
