package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// saltState is one entry of a minion's return, whose key is
// "module_|-id_|-name_|-function".
type saltState struct {
	Result   *bool           `json:"result"` // null: it would change
	Changes  json.RawMessage `json:"changes"`
	Order    int             `json:"__run_num__"`
	Duration json.RawMessage `json:"duration"` // milliseconds; a string in old versions
}

func readSalt(data []byte, opts Options) ([]record, error) {
	var records []record
	var used meter
	var bare, surelySalt bool
	err := decodeEach(data, func(doc map[string]json.RawMessage) error {
		for _, minion := range slices.Sorted(maps.Keys(doc)) {
			r, err := readMinion(doc[minion], opts)
			if errors.Is(err, errBareReturn) {
				bare, err = true, nil
			} else if len(r.resources) > 0 || isSaltFailure(doc[minion]) {
				surelySalt = true
			}
			if minion != "local" { // salt-call's name for any machine
				r.node = minion
			}
			if err := cmp.Or(err, used.add(r.cost())); err != nil {
				return err
			}
			records = append(records, r)
		}
		return nil
	})
	if err == nil && bare && !surelySalt {
		return nil, errBareReturn
	}
	return records, err
}

// errBareReturn is for a return that is just some text, false or null. Beside other minions'
// states it is a failure. Without them, any JSON object of strings would pass for Salt's.
var errBareReturn = errors.New("a minion's return is neither states nor errors")

// isSaltFailure reports whether a return is one of Salt's own texts for a job that did not run.
func isSaltFailure(ret json.RawMessage) bool {
	return bytes.HasPrefix(ret, []byte(`"Minion did not return`)) || bytes.HasPrefix(ret, []byte(`"The minion function caused an exception`))
}

func readMinion(ret json.RawMessage, opts Options) (record, error) {
	var identity bytes.Buffer
	if err := json.Compact(&identity, ret); err != nil {
		return record{}, withoutText(err)
	}
	// A return has the time of day of each state, but never the date.
	r := record{identity: identity.String(), started: opts.WrittenAt, finished: opts.WrittenAt}

	var compileErrors []string
	bare := ret[0] == '"' || string(ret) == "false" || string(ret) == "null"
	if bare || json.Unmarshal(ret, &compileErrors) == nil && len(compileErrors) > 0 {
		// Such a return reads the same each time, so only the file's time tells two apart.
		r.identity, r.failed = fmt.Sprint(opts.WrittenAt.Unix(), " ", r.identity), true
		if bare && !isSaltFailure(ret) {
			return r, errBareReturn
		}
		return r, nil
	}

	var states map[string]saltState
	if json.Unmarshal(ret, &states) != nil || len(states) == 0 {
		return r, errors.New("a minion's return is neither states nor errors")
	}
	inOrder := func(a, b string) int {
		return cmp.Or(cmp.Compare(states[a].Order, states[b].Order), strings.Compare(a, b))
	}
	for _, key := range slices.SortedFunc(maps.Keys(states), inOrder) {
		parts := strings.SplitN(key, "_|-", 4)
		if len(parts) < 4 {
			return r, errors.New("a minion's return has a key that names no state")
		}
		state := states[key]
		pending := state.Result == nil
		r.noop = r.noop || pending
		// Use the state's id. The name of a cmd state is its command line, which may hold a secret.
		r.resources = append(r.resources, resource{
			kind:    parts[0] + "." + key[strings.LastIndex(key, "_|-")+len("_|-"):],
			name:    parts[1],
			outcome: outcomeOf(!pending && !*state.Result, pending || state.changed(), false),
		})
		var milliseconds float64
		if json.Unmarshal(state.Duration, &milliseconds) == nil {
			r.started = r.started.Add(-seconds(milliseconds / 1000))
		}
	}
	r.countResources()
	return r, nil
}

func (s saltState) changed() bool {
	var changes map[string]json.RawMessage
	return json.Unmarshal(s.Changes, &changes) == nil && len(changes) > 0
}
