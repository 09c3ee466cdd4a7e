package api

import (
	"context"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store"
)

func (s services) CreateToken(ctx context.Context, req *suilv1.CreateTokenRequest) (*suilv1.CreateTokenResponse, error) {
	resp := &suilv1.CreateTokenResponse{Secret: token.NewSecret()}
	return resp, s.State.Update(ctx, func(tx store.Tx) (err error) {
		resp.Token, err = token.Create(tx, callerOf(ctx).GetActor(), req, resp.GetSecret())
		return err
	})
}

func (s services) ListTokens(ctx context.Context, req *suilv1.ListTokensRequest) (*suilv1.ListTokensResponse, error) {
	records, next, err := pagedRecords(ctx, s.State, req, store.TokenKey, store.Reader.Tokens)
	resp := &suilv1.ListTokensResponse{NextPageToken: next}
	for _, record := range records {
		resp.Tokens = append(resp.Tokens, record.GetInfo())
	}
	return resp, err
}

func (s services) RevokeToken(ctx context.Context, req *suilv1.RevokeTokenRequest) (*suilv1.RevokeTokenResponse, error) {
	resp := &suilv1.RevokeTokenResponse{}
	return resp, s.State.Update(ctx, func(tx store.Tx) (err error) {
		if resp.Token, err = token.Revoke(tx, callerOf(ctx).GetActor(), req); err != nil {
			return err
		}
		return rollout.ReviewWaiting(tx)
	})
}

func (s services) ReinstateToken(ctx context.Context, req *suilv1.ReinstateTokenRequest) (*suilv1.ReinstateTokenResponse, error) {
	resp := &suilv1.ReinstateTokenResponse{}
	return resp, s.State.Update(ctx, func(tx store.Tx) (err error) {
		if resp.Token, err = token.Reinstate(tx, callerOf(ctx).GetActor(), req.GetName()); err != nil {
			return err
		}
		return rollout.ReviewWaiting(tx)
	})
}

func (s services) SignIn(ctx context.Context, _ *suilv1.SignInRequest) (resp *suilv1.SignInResponse, err error) {
	err = s.State.Update(ctx, func(tx store.Tx) (err error) {
		resp, err = token.SignIn(tx, bearerOf(ctx))
		return err
	})
	return resp, err
}

func (s services) SignOut(ctx context.Context, _ *suilv1.SignOutRequest) (*suilv1.SignOutResponse, error) {
	return &suilv1.SignOutResponse{}, s.State.Update(ctx, func(tx store.Tx) error { return token.SignOut(tx, bearerOf(ctx)) })
}

func (s services) GetCaller(ctx context.Context, _ *suilv1.GetCallerRequest) (*suilv1.GetCallerResponse, error) {
	caller := callerOf(ctx)
	if len(caller.GetEnvironments()) == 0 {
		return &suilv1.GetCallerResponse{Token: caller}, nil
	}
	p, err := store.Get(ctx, s.State, store.Reader.Policy)
	missing := slices.DeleteFunc(slices.Clone(caller.GetEnvironments()), policy.Environments(p.GetEnvironments()).Has)
	return &suilv1.GetCallerResponse{Token: caller, MissingEnvironments: missing}, err
}
