package api

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// The gate has made these checks already. They go with their last callers.

func mayShowSensitive(context.Context, bool) error { return nil }

func requireFor(*suilv1.Token, suilv1.RunMode) error { return nil }

func require(caller *suilv1.Token, role suilv1.AccessRole) error {
	return rule{role: role, inEngine: role != admin}.permits(caller)
}

func refuse(caller *suilv1.Token, wording string) error {
	return rule{role: admin, wording: wording}.permits(caller)
}
