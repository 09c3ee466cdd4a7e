package api

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/packages"
	"suil.dev/suil/server/internal/store"
)

func (s services) ListPackages(ctx context.Context, req *suilv1.ListPackagesRequest) (*suilv1.ListPackagesResponse, error) {
	if req.GetNode() == "" {
		return nil, fault.Invalid.Errorf("no node is named")
	}
	response, err := store.Get(ctx, s.State, func(r store.Reader) (*suilv1.ListPackagesResponse, error) { return packages.List(r, req.GetNode()) })
	if err != nil {
		return nil, err
	}
	if name := req.GetName(); name != "" {
		response.Packages = packages.Named(name, response.GetPackages())
	}
	response.Packages, response.NextPageToken, err = pagedSlice(req, packages.Key, response.GetPackages())
	return response, err
}
