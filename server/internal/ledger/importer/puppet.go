package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// puppetReport is last_run_report.yaml, or its JSON form, since Puppet 4.6.
type puppetReport struct {
	Host        string `json:"host" yaml:"host"`
	Time        string `json:"time" yaml:"time"`
	Format      int    `json:"report_format" yaml:"report_format"`
	Version     scalar `json:"configuration_version" yaml:"configuration_version"`
	CodeID      scalar `json:"code_id" yaml:"code_id"`
	JobID       scalar `json:"job_id" yaml:"job_id"`
	Transaction string `json:"transaction_uuid" yaml:"transaction_uuid"`
	Status      string `json:"status" yaml:"status"`
	Noop        bool   `json:"noop" yaml:"noop"`
	NoopPending bool   `json:"noop_pending" yaml:"noop_pending"`

	Metrics   struct{ Resources, Time puppetMetrics } `json:"metrics" yaml:"metrics"`
	Resources map[string]puppetResource               `json:"resource_statuses" yaml:"resource_statuses"`

	// Corrective comes after the resources. Truncated YAML is still valid, so a
	// missing Corrective is the only sign of truncation.
	Corrective *bool `json:"corrective_change" yaml:"corrective_change"`
}

// puppetMetrics holds triples of name, label and value.
type puppetMetrics struct {
	Values [][3]scalar `json:"values" yaml:"values"`
}

func (m puppetMetrics) get(name string) float64 {
	for _, triple := range m.Values {
		if v, err := strconv.ParseFloat(string(triple[2]), 64); err == nil && string(triple[0]) == name {
			return v
		}
	}
	return 0
}

type puppetResource struct {
	Type            string `json:"resource_type" yaml:"resource_type"`
	Title           scalar `json:"title" yaml:"title"`
	Failed          bool   `json:"failed" yaml:"failed"`
	FailedToRestart bool   `json:"failed_to_restart" yaml:"failed_to_restart"`
	Changed         bool   `json:"changed" yaml:"changed"`
	OutOfSync       bool   `json:"out_of_sync" yaml:"out_of_sync"`
	Skipped         bool   `json:"skipped" yaml:"skipped"`
}

func readPuppet(data []byte, opts Options) ([]record, error) {
	// Without a report, the exit code is all there is to know.
	r := record{started: opts.WrittenAt, finished: opts.WrittenAt, identity: opts.WrittenAt.UTC().String()}
	r.applied = opts.ExitCode != nil && (*opts.ExitCode == 2 || *opts.ExitCode == 6) // "resources were changed"
	if len(bytes.TrimSpace(data)) > 0 {
		report, err := decodePuppet(data)
		if err != nil {
			return nil, err
		}
		if r, err = report.record(opts.Noop); err != nil {
			return nil, err
		}
	}
	if opts.ExitCode != nil {
		switch *opts.ExitCode {
		case 0:
		case 1:
			if r.node != "" && !r.failed { // Puppet ended before it wrote a report, so this one is of the run before.
				r = record{node: r.node, identity: "after " + r.identity, started: r.finished, finished: r.finished}
			}
			r.failed, r.counts, r.resources = true, nil, nil
		case 2:
			r.changed = true
		case 4, 6:
			r.failed = true
		default:
			return nil, fmt.Errorf("%d is not one of Puppet's detailed exit codes", *opts.ExitCode)
		}
	}
	return []record{r}, nil
}

func (p *puppetReport) decode(data []byte) error {
	if json.Valid(data) {
		if err := checkJSONSize(data); err != nil {
			return err
		}
		return json.Unmarshal(data, p)
	}
	return decodeInPieces(data, func(piece *yaml.Node) error {
		if len(p.Resources) > maxCost/resourceCost {
			return errTooLarge
		}
		return piece.Decode(p) // Each piece adds to the map of resources.
	})
}

// scalar is text that Puppet may write as a number.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	var number json.Number
	if data[0] != '"' && json.Unmarshal(data, &number) == nil {
		*s = scalar(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

func decodePuppet(data []byte) (puppetReport, error) {
	var report puppetReport
	if err := report.decode(data); errors.Is(err, errTooLarge) {
		return report, err
	} else if err != nil && json.Valid(data) {
		return report, withoutText(err)
	} else if err != nil {
		return report, errors.New("it is not YAML or JSON with the expected structure")
	}
	switch {
	case report.Format == 0:
		return report, errors.New(`it has no "report_format"`)
	case report.Format < 6:
		return report, errors.New("it comes from a Puppet older than 4.6")
	case report.Corrective == nil:
		return report, errors.New("it ends in the middle")
	case !slices.Contains([]string{"unchanged", "changed", "failed"}, report.Status):
		return report, errors.New(`its "status" is not unchanged, changed or failed`)
	}
	return report, nil
}

func (p puppetReport) record(noop bool) (record, error) {
	started, err := parseTime(p.Time)
	if err != nil {
		return record{}, errors.New(`its "time" is not a time`)
	}
	// Resources can opt out of --noop, so a run that changed something is not a dry run.
	applied := p.Status == "changed" || p.Metrics.Resources.get("changed") > 0
	for _, res := range p.Resources {
		applied = applied || res.Changed
	}
	noop = (noop || p.Noop) && !applied
	r := record{
		identity: p.Transaction + p.Time,
		node:     validText(p.Host),
		job:      validText(cmp.Or(string(p.JobID), p.Transaction)),
		revision: validText(string(cmp.Or(p.CodeID, p.Version))),
		started:  started,
		finished: started.Add(seconds(p.Metrics.Time.get("total"))),
		noop:     noop,
		applied:  applied,
		changed:  p.Status == "changed" || noop && p.NoopPending,
		failed:   p.Status == "failed",
	}
	for _, ref := range slices.Sorted(maps.Keys(p.Resources)) {
		res := p.Resources[ref]
		outcome := outcomeOf(res.Failed || res.FailedToRestart, res.Changed || noop && res.OutOfSync, res.Skipped)
		r.resources = append(r.resources, resource{strings.ToLower(validText(res.Type)), validText(string(res.Title)), outcome})
	}
	r.counts = p.counts(r)
	return r, nil
}

// counts takes the total from the metrics, since a report may leave out unchanged
// resources. The metrics can count one resource as both changed and failed, so those
// two counts come from the listed resources, if there are any.
func (p puppetReport) counts(r record) *counts {
	metrics := p.Metrics.Resources
	c := counts{total: int(metrics.get("total"))}
	switch {
	case c.total == 0 && r.failed:
		return nil // It had no catalogue.
	case slices.ContainsFunc(r.resources, func(res resource) bool { return res.outcome != suilv1.Outcome_OUTCOME_UNCHANGED }):
		r.countResources()
		c.changed, c.failed = r.counts.changed, r.counts.failed
	default:
		c.failed = min(int(metrics.get("failed")+metrics.get("failed_to_restart")), c.total)
		c.changed = min(int(metrics.get("changed")), c.total-c.failed)
		if r.noop {
			c.changed = max(int(metrics.get("out_of_sync"))-c.failed, 0)
		}
	}
	return &c
}

// validText makes a YAML string fit for protobuf. With the tag !!binary, it can hold any bytes.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
