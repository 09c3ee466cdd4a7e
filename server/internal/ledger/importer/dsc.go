package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// dscStatus is Get-DscConfigurationStatus as JSON, or a report server's record,
// which holds the same as a string in StatusData.
type dscStatus struct {
	StatusData oneOrMany[string]

	JobID             string
	HostName          string
	Status            string
	Type              string
	CurrentChecksum   string
	StartDate         dscDate
	DurationInSeconds json.Number

	ResourcesInDesiredState    oneOrMany[dscResource]
	ResourcesNotInDesiredState oneOrMany[dscResource]
}

type dscResource struct {
	ResourceName string
	InstanceName string
	Error        json.RawMessage
}

// dscDocument is one status, or a report server's answer, which wraps several.
type dscDocument struct {
	dscStatus
	Value []json.RawMessage
}

func readDSC(data []byte, _ Options) (records []record, err error) {
	var used meter
	add := func(s dscStatus) error {
		r, err := s.record()
		records = append(records, r)
		return cmp.Or(err, used.add(r.cost()))
	}
	err = decodeEach(data, func(doc dscDocument) error {
		if doc.Value == nil {
			return add(doc.dscStatus)
		}
		for _, raw := range doc.Value {
			var s dscStatus
			if err := json.Unmarshal(raw, &s); err != nil {
				return withoutText(err)
			}
			if err := add(s); err != nil {
				return err
			}
		}
		return nil
	})
	return records, err
}

func (s dscStatus) record() (record, error) {
	for _, inner := range s.StatusData {
		if err := checkJSONSize([]byte(inner)); err != nil {
			return record{}, err
		}
		if err := json.Unmarshal([]byte(inner), &s); err != nil {
			return record{}, withoutText(err)
		}
	}
	// A job that has not ended has no status yet. A row for it would keep out its final report.
	if s.Status == "" && s.JobID != "" {
		return record{ignored: true}, nil
	}
	if s.Status != "Success" && s.Status != "Failure" {
		return record{}, errors.New(`its "Status" is neither Success nor Failure`)
	}
	duration, err := cmp.Or(s.DurationInSeconds, "0").Float64()
	if err != nil {
		return record{}, errors.New(`its "DurationInSeconds" is not a number`)
	}
	job := strings.ToLower(strings.Trim(s.JobID, "{}"))
	r := record{
		identity: job + strconv.FormatInt(s.StartDate.Unix(), 10),
		node:     s.HostName,
		job:      job,
		revision: s.CurrentChecksum,
		started:  s.StartDate.Time,
		finished: s.StartDate.Add(seconds(duration)),
		failed:   s.Status == "Failure",
	}
	switch s.Type {
	case "Initial":
		r.trigger = suilv1.Trigger_TRIGGER_PUSH
	case "Reboot":
		r.trigger = suilv1.Trigger_TRIGGER_BOOT
	}
	for _, res := range s.ResourcesInDesiredState {
		r.resources = append(r.resources, resource{res.ResourceName, res.InstanceName, suilv1.Outcome_OUTCOME_UNCHANGED})
	}
	for _, res := range s.ResourcesNotInDesiredState {
		failed := r.failed || res.hasError()
		// If a run succeeded and left a resource out of its desired state, it was a dry run.
		r.noop = r.noop || !failed
		r.resources = append(r.resources, resource{res.ResourceName, res.InstanceName, outcomeOf(failed, true, false)})
	}
	if len(r.resources) > 0 {
		r.countResources()
	}
	return r, nil
}

func (r dscResource) hasError() bool {
	text := string(r.Error)
	return text != "" && text != "null" && text != `""`
}

// dscDate is RFC 3339, or Windows PowerShell's "/Date(milliseconds)/".
type dscDate struct{ time.Time }

func (d *dscDate) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return notATime()
	}
	if text == "" {
		return nil
	}
	if digits, ok := strings.CutPrefix(text, "/Date("); ok {
		milliseconds, err := strconv.ParseInt(strings.TrimSuffix(digits, ")/"), 10, 64)
		if err != nil {
			return notATime()
		}
		d.Time = time.UnixMilli(milliseconds)
	} else if d.UnmarshalText([]byte(text)) != nil {
		return notATime()
	}
	return nil
}
