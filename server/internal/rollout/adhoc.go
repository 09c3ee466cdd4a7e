package rollout

import (
	"context"
	"errors"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
)

// commandCatalog is the source of a catalogue with one command.
type commandCatalog struct{ call *suilv1.CommandCall }

func (c commandCatalog) catalog(context.Context, *target, *suilv1.Facts, converge.Prober) (*catalog.Catalog, error) {
	return nil, errors.ErrUnsupported
}

// fetchCatalog is the source of a catalogue that looks for one file.
type fetchCatalog struct{ call *suilv1.FetchCall }

func (c fetchCatalog) catalog(context.Context, *target, *suilv1.Facts, converge.Prober) (*catalog.Catalog, error) {
	return nil, errors.ErrUnsupported
}
