package server

import "suil.dev/suil/server/internal/authoring/inventory"

// InventoryImport writes the node and group files of a site from an Ansible inventory.
type InventoryImport = inventory.Import
