package packages

import (
	"context"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// lacking fetches a private index, since the node's own may be older than a package.
func (a *apt) lacking(ctx context.Context, op *executorv1.ChangePackages) (map[string]string, error) {
	if err := a.load(); err != nil {
		return nil, err
	}
	if err := a.usePrivateIndex(ctx); err != nil {
		return nil, err
	}
	available, err := a.show(ctx, a.index, names(op, installs)...)
	if err != nil {
		return nil, err
	}
	reasons := unresolved(op, func(change *executorv1.PackageChange) (string, error) {
		return a.resolve(ctx, change, available[a.db.key(change.GetName())])
	})
	// A file is always at hand, but what it depends on may not be.
	if files := names(op, hasFile); len(files) > 0 && len(reasons) == 0 {
		if _, err := a.simulateAll(ctx, op); err != nil {
			reasons[files[0]] = err.Error()
		}
	}
	return reasons, nil
}

func (d *dnf) lacking(ctx context.Context, op *executorv1.ChangePackages) (map[string]string, error) {
	available, err := d.query(ctx, append([]string{"--refresh", "--"}, names(op, installs)...)...)
	if err != nil {
		return nil, err
	}
	return unresolved(op, func(change *executorv1.PackageChange) (string, error) {
		return d.resolve(ctx, change, named(available, change.GetName()))
	}), nil
}

// unresolved returns why each package that cannot be installed cannot, by name.
func unresolved(op *executorv1.ChangePackages, resolve func(*executorv1.PackageChange) (string, error)) map[string]string {
	reasons := make(map[string]string)
	for _, change := range op.GetChanges() {
		if _, err := resolve(change); err != nil {
			reasons[change.GetName()] = err.Error()
		}
	}
	return reasons
}
