package server

import (
	"context"

	"suil.dev/suil/server/internal/authoring/moduletest"
	"suil.dev/suil/server/internal/authoring/scaffold"
	"suil.dev/suil/server/internal/compile/builtin"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/site/snapshot"
)

// NewModule writes a small module, with a template and tests, into a site's
// modules folder. It returns the files' paths within the site, and overwrites nothing.
func NewModule(siteDir, name string) (created []string, err error) {
	return scaffold.Module(siteDir, name)
}

// ModuleTestResult is how one test case of a module ended.
type ModuleTestResult = moduletest.Result

// TestModules runs the test cases of the named modules, or with no names those of the site's
// own modules. A case that fails is a result, not an error.
func TestModules(ctx context.Context, siteDir string, modules []string) ([]ModuleTestResult, error) {
	snap, err := snapshot.NewFolder(siteDir, "").Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return moduletest.Run(ctx, snap, builtin.Modules(), modules)
}

// InstalledModule is a module from Git.
type InstalledModule = module.Installed

// InstallModules copies the modules that a site's modules.yaml lists into its modules folder,
// at the commits that modules.lock pins. A module with no pin gets the newest commit of its
// ref. With update so do the named modules, or all if none is named.
func InstallModules(ctx context.Context, siteDir string, update bool, names ...string) ([]InstalledModule, error) {
	return module.Install(ctx, siteDir, update, names...)
}
