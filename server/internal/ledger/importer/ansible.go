package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ansibleOutput is what the json callback prints for one ansible-playbook run.
type ansibleOutput struct {
	Plays []struct {
		Play  ansibleStep `json:"play"`
		Tasks []struct {
			Task  ansibleStep              `json:"task"`
			Hosts map[string]ansibleResult `json:"hosts"`
		} `json:"tasks"`
	} `json:"plays"`
	Stats map[string]ansibleStats `json:"stats"`
}

type ansibleStep struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Duration struct {
		Start jsonTime `json:"start"`
		End   jsonTime `json:"end"`
	} `json:"duration"`
}

type ansibleResult struct {
	Action      string `json:"action"`
	Changed     bool   `json:"changed"`
	Failed      bool   `json:"failed"`
	Skipped     bool   `json:"skipped"`
	Unreachable bool   `json:"unreachable"`
}

// ansibleStats counts a host's tasks. OK includes the changed and the ignored ones.
type ansibleStats struct {
	OK          int `json:"ok"`
	Changed     int `json:"changed"`
	Failures    int `json:"failures"`
	Unreachable int `json:"unreachable"`
	Rescued     int `json:"rescued"`
	Skipped     int `json:"skipped"`
}

func readAnsible(data []byte, _ Options) ([]record, error) {
	var records []record
	var used meter
	err := decodeEach(withoutProse(data), func(out ansibleOutput) error {
		if len(out.Plays) == 0 || out.Stats == nil {
			return errors.New(`it lacks "plays" or "stats"`)
		}
		results, finished := out.results()
		for _, host := range slices.Sorted(maps.Keys(out.Stats)) {
			r := out.record(host, results[host], finished)
			if err := used.add(r.cost()); err != nil {
				return err
			}
			records = append(records, r)
		}
		return nil
	})
	return records, err
}

// withoutProse drops the lines around a file's JSON objects, such as warnings and what other
// callbacks print. It keeps everything from an object that is cut short, for the decoder to refuse.
func withoutProse(data []byte) []byte {
	var kept []byte
	for rest := data; ; {
		if rest = bytes.TrimSpace(rest); !bytes.HasPrefix(rest, []byte("{")) {
			start := bytes.Index(rest, []byte("\n{"))
			if start < 0 {
				break
			}
			rest = rest[start:]
		}
		dec := json.NewDecoder(bytes.NewReader(rest))
		if dec.Decode(&struct{}{}) != nil {
			return append(kept, rest...)
		}
		kept, rest = append(kept, rest[:dec.InputOffset()]...), rest[dec.InputOffset():]
	}
	if kept == nil {
		return data
	}
	return kept
}

// results returns the tasks of each host that has stats, and when the last play ended.
func (out ansibleOutput) results() (results map[string][]resource, finished time.Time) {
	results, finished = map[string][]resource{}, out.Plays[0].Play.Duration.Start.Time
	for _, play := range out.Plays {
		if end := play.Play.Duration.End.Time; end.After(finished) {
			finished = end
		}
		for _, task := range play.Tasks {
			for host, res := range task.Hosts {
				if _, counted := out.Stats[host]; counted {
					outcome := outcomeOf(res.Failed || res.Unreachable, res.Changed, res.Skipped)
					results[host] = append(results[host], resource{res.Action, task.Task.Name, outcome})
				}
			}
		}
	}
	return results, finished
}

func (out ansibleOutput) record(host string, resources []resource, finished time.Time) record {
	first, stats := out.Plays[0].Play, out.Stats[host]
	failed := stats.Failures + stats.Unreachable
	r := record{
		identity:  first.ID + first.Duration.Start.UTC().String(),
		node:      host,
		job:       first.ID,
		started:   first.Duration.Start.Time,
		finished:  finished,
		resources: resources,
		changed:   stats.Changed > 0,
		failed:    failed > 0,
		mayBeDry:  true,
		counts:    &counts{total: stats.OK + stats.Rescued + stats.Skipped + failed, changed: stats.Changed, failed: failed},
	}
	// A task's result does not say whether its failure was ignored or rescued. A real
	// failure ends the host's run, so only the last failures, as many as stats counts, are real.
	for i := range slices.Backward(r.resources) {
		if res := &r.resources[i]; res.outcome == suilv1.Outcome_OUTCOME_FAILED {
			if failed--; failed < 0 {
				res.outcome = suilv1.Outcome_OUTCOME_SKIPPED
			}
		}
	}
	return r
}
