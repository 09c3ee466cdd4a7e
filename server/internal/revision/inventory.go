package revision

import "suil.dev/suil/server/internal/site"

// Inventory returns the revision's site even if its modules are broken. Such a site only tells
// which nodes there are and how to reach them, and must not be applied.
func (r *Revision) Inventory() (*site.Site, error) {
	compiler := r.withKeys()
	if err := compiler.Site().CheckInventory(compiler.Err()); err != nil {
		return nil, err
	}
	return compiler.Site(), nil
}
