package kv

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

const (
	retentions table = "retention"  // singleton
	expiring   table = "perishable" // since, subject
)

func (t *Tx) Retention() (time.Duration, error) {
	retention, err := get[durationpb.Duration](t, retentions, key(singleton))
	return retention.AsDuration(), err
}

func (t *Tx) PutRetention(retention time.Duration) error {
	return t.put(retentions, key(singleton), durationpb.New(retention))
}

func expiringKey(entry *storev1.Expiring) key {
	return key{}.number(entry.GetSince().AsTime().UnixMicro()).last(entry.GetRunId() + entry.GetRowId())
}

func (t *Tx) Expiring(limit int) ([]*storev1.Expiring, error) {
	return list[storev1.Expiring](t.ascending(expiring, nil, nil), limit)
}

func (t *Tx) PutExpiring(entry *storev1.Expiring) error {
	return t.put(expiring, expiringKey(entry), entry)
}

func (t *Tx) DeleteExpiring(entry *storev1.Expiring) error {
	return t.delete(expiring, expiringKey(entry))
}
