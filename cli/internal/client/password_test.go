package client

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// fakeRuns notes what each call carries.
type fakeRuns struct {
	suilv1.RunServiceClient
	wants bool
	calls []string
}

func (f *fakeRuns) StartRun(_ context.Context, req *suilv1.StartRunRequest, _ ...grpc.CallOption) (*suilv1.StartRunResponse, error) {
	contact := req.GetFirstContact()
	f.calls = append(f.calls, fmt.Sprintf("%s/%t", contact.GetPassword(), contact.GetCanAsk()))
	if f.wants && contact.GetCanAsk() {
		refusal, _ := status.New(codes.FailedPrecondition, "wanted").WithDetails(&suilv1.PasswordWanted{User: "root"})
		return nil, refusal.Err()
	}
	return new(suilv1.StartRunResponse), nil
}

func TestAPlanAndItsApplyShareOnePassword(t *testing.T) {
	for name, c := range map[string]struct {
		known, user string
		wants       bool
		calls       []string
	}{
		"typed":                 {"", "root", true, []string{"/true", "typed 1/false", "typed 1/false"}},
		"keys work":             {"", "root", false, []string{"/true", "/false"}},
		"set":                   {"set", "root", true, []string{"set/false", "set/false"}},
		"set, for a plan's":     {"set", "", true, []string{"/true", "set/false", "set/false"}},
		"set, and of no matter": {"set", "", false, []string{"/true", "/false"}},
	} {
		t.Run(name, func(t *testing.T) {
			server, asked := &fakeRuns{wants: c.wants}, 0
			client := &Client{Runs: server}
			client.SupplyPassword(c.known, func(*suilv1.PasswordWanted) (string, error) {
				asked++
				return fmt.Sprint("typed ", asked), nil
			})
			for range 2 {
				if _, err := client.Runs.StartRun(t.Context(), &suilv1.StartRunRequest{BootstrapUser: c.user}); err != nil {
					t.Fatal(err)
				}
			}
			if !slices.Equal(server.calls, c.calls) {
				t.Errorf("the calls are %q, want %q", server.calls, c.calls)
			}
		})
	}
}
