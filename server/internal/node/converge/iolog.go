package converge

import (
	"slices"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/catalog"
)

var errLogged = refused(fault.Errorf("sudo on the node logs all that Suil sends or reads there, so no secret was sent").
	Hint(`turn that off for Suil's login in sudoers, as with "Defaults:LOGIN !log_input, !log_output"`))

// clearFor returns why the node may not be asked about a catalogue, which may be nil.
func (o *observer) clearFor(c *catalog.Catalog) error {
	if o.logged && c != nil && slices.ContainsFunc(c.Resources, func(res *catalog.Resource) bool { return len(res.Secret) > 0 }) {
		return errLogged
	}
	return nil
}
