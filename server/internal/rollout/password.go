package rollout

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
)

const (
	maxPassword = 1024
	// passwordWait is how long a password is kept for a run of which this server gets no job.
	passwordWait = time.Hour
)

// PasswordWantedError refuses to start a run until its caller has supplied a password.
type PasswordWantedError struct{ User, Node string }

func (e PasswordWantedError) Error() string {
	return fmt.Sprintf("%s asks for the password of %s", e.Node, e.User)
}

func firstContactOf(req request) *suilv1.FirstContact {
	if req, ok := req.(interface{ GetFirstContact() *suilv1.FirstContact }); ok {
		return req.GetFirstContact()
	}
	return nil
}

// withoutPassword returns a request that may be digested. A digest of the whole could test a guess.
func withoutPassword(req request) request {
	if firstContactOf(req) == nil {
		return req
	}
	req = proto.CloneOf(req)
	m := req.ProtoReflect()
	m.Clear(m.Descriptor().Fields().ByName("first_contact"))
	return req
}

// takePassword keeps a request's password for its run's jobs. If the caller has yet to ask
// for one, it finds out whether that is needed.
func (e *Engine) takePassword(ctx context.Context, req request, record *storev1.Run, rev *revision.Revision, nodes []*site.Node) error {
	switch contact := firstContactOf(req); {
	case record.GetBootstrapUser() == "":
	case len(contact.GetPassword()) > maxPassword || strings.ContainsAny(contact.GetPassword(), "\r\n\x00"):
		return fault.Invalid.Errorf("the password must be one line of at most %d bytes", maxPassword)
	case contact.GetPassword() != "":
		id := record.GetInfo().GetId()
		e.passwords.Store(id, route.NewFirstContact(contact.GetPassword(), nodes))
		time.AfterFunc(passwordWait, func() { e.passwords.Delete(id) })
	case contact.GetCanAsk():
		return e.tryWithoutPassword(ctx, record, rev, nodes)
	}
	return nil
}

// tryWithoutPassword logs in to the nodes until one asks for a password. Any other failure is the run's to report.
func (e *Engine) tryWithoutPassword(ctx context.Context, record *storev1.Run, rev *revision.Revision, nodes []*site.Node) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(int(record.GetInfo().GetRollout().GetParallel()))
	for _, node := range nodes {
		reach, err := e.routes.Route(rev, node)
		if err != nil || isLocal(node) || ctx.Err() != nil {
			continue
		}
		group.Go(func() error {
			session, err := reach(ctx, transport.Purpose{ReadOnly: true, BootstrapUser: record.GetBootstrapUser()})
			if err == nil {
				session.Conn.Close()
			} else if transport.WantsPassword(err) {
				return fault.Precondition.Errorf("%w", PasswordWantedError{User: record.GetBootstrapUser(), Node: node.Name})
			}
			return nil
		})
	}
	return group.Wait()
}

// joinWithPassword is join for a run that may have a password. From then on only the run's
// context has that, so it goes when the run ends.
func (e *Engine) joinWithPassword(ctx context.Context, id string) *activeRun {
	if contact, ok := e.passwords.Load(id); ok {
		ctx = contact.(*route.FirstContact).Context(ctx)
		defer e.passwords.Delete(id) // Not before the join, or another job could join without it.
	}
	return e.join(ctx, id)
}
