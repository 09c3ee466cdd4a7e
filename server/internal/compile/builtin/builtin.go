// Package builtin holds the modules that come with Suil. They are written in the
// same language as a site's own, and use nothing that those cannot.
package builtin

import (
	"embed"
	"io/fs"
)

//go:embed modules
var embedded embed.FS

// Modules returns the built-in modules, each in a folder of its name.
func Modules() fs.FS {
	modules, err := fs.Sub(embedded, "modules")
	if err != nil {
		panic(err) // Sub refuses only a malformed name.
	}
	return modules
}
