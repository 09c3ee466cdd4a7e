package importer

import (
	"cmp"
	"errors"
)

// chefReport is what Chef::Handler::JsonFile writes. The node and the lists of
// resources are null after an early failure.
type chefReport struct {
	Node struct {
		Name string `json:"name"`
	} `json:"node"`
	RunID   string         `json:"run_id"`
	Success *bool          `json:"success"`
	Start   string         `json:"start_time"`
	End     string         `json:"end_time"`
	All     []chefResource `json:"all_resources"`
	Updated []chefResource `json:"updated_resources"`
}

type chefResource struct {
	Class string `json:"json_class"`
	Vars  struct {
		Name string `json:"name"`
		Type string `json:"declared_type"`
	} `json:"instance_vars"`
}

func readChef(data []byte, _ Options) ([]record, error) {
	return readAll(data, chefReport.record)
}

func (c chefReport) record() (record, error) {
	if c.Success == nil {
		return record{}, errors.New(`it has no "success"`)
	}
	r := record{
		identity: c.RunID + c.Start,
		node:     c.Node.Name,
		job:      c.RunID,
		changed:  len(c.Updated) > 0,
		failed:   !*c.Success,
	}
	var startErr, endErr error
	r.started, startErr = parseTime(c.Start)
	r.finished, endErr = parseTime(c.End)
	if startErr != nil || endErr != nil {
		return r, errors.New(`its "start_time" or "end_time" is not a time`)
	}

	updated := make(map[chefResource]bool, len(c.Updated))
	for _, res := range c.Updated {
		updated[res] = true
	}
	for _, res := range c.All {
		r.resources = append(r.resources, resource{cmp.Or(res.Vars.Type, res.Class), res.Vars.Name, outcomeOf(false, updated[res], false)})
	}
	if c.All != nil {
		r.counts = &counts{total: len(c.All), changed: len(c.Updated)}
		// Chef stops at its first failure, and names it only in a message.
		if r.failed && len(c.Updated) < len(c.All) {
			r.counts.failed = 1
		}
	}
	return r, nil
}
