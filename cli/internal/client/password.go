package client

import (
	"context"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// SupplyPassword has the client's runs carry the password of their bootstrap user. known may be empty,
// and ask may be nil. ask is called at most once, when a server says that a node wants the password.
func (c *Client) SupplyPassword(known string, ask func(*suilv1.PasswordWanted) (string, error)) {
	if known != "" || ask != nil {
		c.Runs = &passwordRuns{RunServiceClient: c.Runs, password: known, ask: ask}
	}
}

// passwordRuns starts the runs of one command, one after another.
type passwordRuns struct {
	suilv1.RunServiceClient
	password string
	ask      func(*suilv1.PasswordWanted) (string, error)
	// wanted says that the runs need the password, and settled that one has started, so that is known.
	wanted, settled bool
}

func (r *passwordRuns) StartRun(ctx context.Context, req *suilv1.StartRunRequest, opts ...grpc.CallOption) (resp *suilv1.StartRunResponse, err error) {
	req = proto.CloneOf(req)
	r.wanted = r.wanted || r.password != "" && req.GetBootstrapUser() != ""
	err = r.start(func(contact *suilv1.FirstContact) (err error) {
		req.FirstContact = contact
		resp, err = r.RunServiceClient.StartRun(ctx, req, opts...)
		return err
	})
	return resp, err
}

func (r *passwordRuns) ResumeRun(ctx context.Context, req *suilv1.ResumeRunRequest, opts ...grpc.CallOption) (resp *suilv1.ResumeRunResponse, err error) {
	req = proto.CloneOf(req)
	err = r.start(func(contact *suilv1.FirstContact) (err error) {
		req.FirstContact = contact
		resp, err = r.RunServiceClient.ResumeRun(ctx, req, opts...)
		return err
	})
	return resp, err
}

// start sends the password only to a run that is known to have a bootstrap user.
func (r *passwordRuns) start(call func(*suilv1.FirstContact) error) error {
	if !r.wanted {
		err := call(&suilv1.FirstContact{CanAsk: !r.settled})
		question := passwordWanted(err)
		if r.settled = true; question == nil {
			return err
		}
		if r.wanted = true; r.password == "" {
			if r.password, err = r.ask(question); err != nil {
				return err
			}
		}
	}
	if !utf8.ValidString(r.password) {
		return fault.Invalid.Errorf("the password is not valid UTF-8")
	}
	return call(&suilv1.FirstContact{Password: r.password})
}

func passwordWanted(err error) *suilv1.PasswordWanted {
	for _, detail := range status.Convert(err).Details() {
		if question, ok := detail.(*suilv1.PasswordWanted); ok {
			return question
		}
	}
	return nil
}
