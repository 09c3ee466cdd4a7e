package inventory

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// The keys of a data file that an import fills.
const (
	sectionDeployment = "deployment"
	sectionVars       = "vars"
)

// slot is a key of deployment or of vars.
type slot struct{ section, key string }

// values is the data of one host or group. Its secrets are not yet encrypted.
type values map[slot]*yamltree.Value

// translator turns Ansible's variables into Suil's data.
type translator struct {
	passwords passwords
	notes     *notes
}

// variable is one variable of a host, or a part of it.
type variable struct {
	translator
	host, name string
	// vaulted says that it is from a vault file.
	vaulted bool
}

func (v variable) note(text string) { v.notes.add(v.host, v.name, text) }

func (t translator) translate(host string, vars variables) (values, error) {
	all := make(values, len(vars))
	for _, name := range slices.SortedFunc(maps.Keys(vars), byPrecedence) {
		v := variable{translator: t, host: host, name: name}
		if isConnection(name) {
			if err := v.addToDeployment(all, vars); err != nil {
				return nil, err
			}
			continue
		}
		value, err := v.value(vars[name])
		if err != nil {
			return nil, err
		} else if value != nil {
			all[slot{sectionVars, name}] = value
		}
	}
	return all, nil
}

var template = regexp.MustCompile(`(?s)\{\{.*\}\}|\{%.*%\}`)

// value returns nil for what must be left out.
func (v variable) value(decoded any) (*yamltree.Value, error) {
	switch decoded := decoded.(type) {
	case vaulted:
		v.vaulted = true
		return v.value(decoded.value)
	case string:
		if template.MatchString(decoded) {
			v.note("it has a template, {{ }} or {% %}, which is now plain text")
		}
		return v.text(decoded), nil
	case bool:
		return v.typed(strconv.FormatBool(decoded)), nil
	case json.Number:
		return v.number(decoded), nil
	case []any:
		return v.list(decoded)
	case map[string]any:
		if text, unsafe := decoded[unsafeKey].(string); unsafe {
			return v.text(text), nil
		} else if vault, isVault := decoded[vaultKey].(string); isVault {
			return v.opened(vault)
		} else if text, nonFinite := decoded[nonFiniteKey].(string); nonFinite {
			v.note("it is not a finite number, and is now text")
			return v.text(text), nil
		}
		return v.object(decoded)
	}
	return &yamltree.Value{Kind: yamltree.Null}, nil
}

func newSecret(plaintext string) *yamltree.Value {
	return &yamltree.Value{Kind: yamltree.Secret, Text: plaintext, Unencrypted: true}
}

func (v variable) text(text string) *yamltree.Value {
	if v.vaulted {
		return newSecret(text)
	}
	return yamltree.NewText(problem.Pos{}, text)
}

// typed returns a boolean or a number.
func (v variable) typed(text string) *yamltree.Value {
	if v.vaulted {
		v.note("it was a number or a boolean in a vault, and a secret is always text")
		return newSecret(text)
	}
	return &yamltree.Value{Kind: yamltree.Scalar, Text: text}
}

func (v variable) number(n json.Number) *yamltree.Value {
	value := v.typed(n.String())
	if value.Guess().GetStringValue() == "" {
		return value
	}
	if tagged, err := yamltree.Parse("", []byte("n: !!float "+n)); err == nil && strings.ContainsAny(n.String(), ".eE") {
		return tagged.Get("n")
	}
	v.note("it is too large for a number, and is now text")
	return v.text(n.String())
}

func (v variable) opened(vault string) (*yamltree.Value, error) {
	if !v.passwords.given() {
		v.note("it is in a vault, and is left out; give --vault-password-file")
		return nil, nil
	}
	plaintext, err := v.passwords.open(vault)
	if err != nil {
		return nil, fmt.Errorf("%s of %s: %w", v.name, v.host, err)
	}
	return newSecret(plaintext), nil
}

func (v variable) list(decoded []any) (*yamltree.Value, error) {
	var items []*yamltree.Value
	for _, item := range decoded {
		value, err := v.value(item)
		if err != nil {
			return nil, err
		} else if value != nil {
			items = append(items, value)
		}
	}
	return yamltree.NewList(problem.Pos{}, items), nil
}

func (v variable) object(decoded map[string]any) (*yamltree.Value, error) {
	var entries []yamltree.Entry
	for _, key := range slices.Sorted(maps.Keys(decoded)) {
		part := v
		if _, marked := decoded[key].(vaulted); !marked && !v.vaulted { // Even a key may be a secret there.
			part.name += "." + key
		}
		value, err := part.value(decoded[key])
		if err != nil {
			return nil, err
		} else if value != nil {
			entries = append(entries, yamltree.Entry{Key: key, Value: value})
		}
	}
	return yamltree.NewMap(problem.Pos{}, entries), nil
}
