package kv

import (
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	policies     table = "policy"       // singleton
	waitingPlans table = "waiting plan" // id -> id
)

func (t *Tx) Policy() (*suilv1.Policy, error) {
	return store.Optional(get[suilv1.Policy](t, policies, key(singleton)))
}

func (t *Tx) PutPolicy(policy *suilv1.Policy) error {
	if policy == nil {
		return t.delete(policies, key(singleton))
	}
	return t.put(policies, key(singleton), policy)
}

func (t *Tx) WaitingPlans(page store.Page[string]) ([]string, error) {
	return listKeys(t.descending(waitingPlans, nil, key{}.after(page.After)), page.Limit), nil
}

func (t *Tx) SetWaiting(plan string, waits bool) error {
	return t.indexIf(waitingPlans, key(plan), key(plan), waits)
}
