package daemon_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/serve/daemon"
)

// everyMethod is taken from the descriptors, so a new method is tested automatically.
func everyMethod() []string {
	var methods []string
	for _, pkg := range []protoreflect.FullName{"suil.v1", "grpc.health.v1", "grpc.reflection.v1"} {
		protoregistry.GlobalFiles.RangeFilesByPackage(pkg, func(file protoreflect.FileDescriptor) bool {
			for s := range file.Services().Len() {
				service := file.Services().Get(s)
				for m := range service.Methods().Len() {
					methods = append(methods, fmt.Sprintf("/%s/%s", service.FullName(), service.Methods().Get(m).Name()))
				}
			}
			return true
		})
	}
	return methods
}

// call sends one request, and returns the error of the first answer.
func (b *fixture) call(ctx context.Context, method string, req proto.Message) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream := must(b.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method))(b)
	_, _ = stream.SendMsg(req), stream.CloseSend() // The answer says what went wrong.
	if err := stream.RecvMsg(&emptypb.Empty{}); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func TestEveryMethodRefusesBadTokens(t *testing.T) {
	b := newFixture(t, 0).start()
	admin := suilv1.AccessRole_ACCESS_ROLE_ADMIN
	revoked := b.token("gone", admin)
	must(b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: "gone"}))(t)
	expired := must(b.CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: "brief", Role: admin, Lifetime: durationpb.New(time.Nanosecond)}))(t)
	callers := map[string]context.Context{
		"missing": t.Context(), "wrong": b.as(b.adminSecret() + "x"), "expired": b.as(expired.GetSecret()), "revoked": revoked,
	}
	methods := everyMethod()
	if len(methods) < 30 {
		t.Fatalf("found only the methods %v", methods)
	}
	for _, method := range methods {
		for kind, ctx := range callers {
			if code := status.Code(b.call(ctx, method, &emptypb.Empty{})); code != codes.Unauthenticated {
				t.Errorf("%s answers %v to a %s token", method, code, kind)
			}
		}
	}
}

func TestAFieldFromANewerClientIsRefused(t *testing.T) {
	b := newFixture(t, 1).start()
	targets := new(suilv1.Selector)
	targets.ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, 999, protowire.BytesType), "only these"))
	_, err := b.StartRun(b.ctx, &suilv1.StartRunRequest{Mode: apply, Targets: targets})
	b.wantCode(err, codes.InvalidArgument, "does not know a field of (suil.v1.StartRunRequest).targets")
	_, err = drain(b.CollectFacts(b.ctx, &suilv1.CollectFactsRequest{Targets: targets}))
	b.wantCode(err, codes.InvalidArgument, "upgrade suild")
}

func TestRevokedTokenLosesItsStream(t *testing.T) {
	b := newFixture(t, 1).start()
	release := b.hold("n1")
	id := b.begin(&suilv1.StartRunRequest{Mode: apply})
	stream := must(b.WatchRun(b.token("vic", suilv1.AccessRole_ACCESS_ROLE_VIEWER), &suilv1.WatchRunRequest{RunId: id}))(t)
	must(stream.Recv())(t)
	must(b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: "vic"}))(t)
	release()
	_, err := drain(stream, nil)
	b.wantCode(err, codes.Unauthenticated, "revoked")
}

func TestTokensAreAuditedAndStoredOnlyAsHashes(t *testing.T) {
	b := newFixture(t, 0)
	b.config.Site = ""
	created := must(b.start().CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: "pipeline:ci", Role: suilv1.AccessRole_ACCESS_ROLE_ADMIN}))(t)
	_, err := b.CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: "pipeline:ci", Role: suilv1.AccessRole_ACCESS_ROLE_VIEWER})
	b.wantCode(err, codes.AlreadyExists, "pipeline:ci")
	_, err = b.CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: "schedule:x", Role: suilv1.AccessRole_ACCESS_ROLE_VIEWER})
	b.wantCode(err, codes.InvalidArgument, "cannot name a token")
	must(b.RevokeToken(b.as(created.GetSecret()), &suilv1.RevokeTokenRequest{Name: "pipeline:ci"}))(t)

	var audit []string
	for _, entry := range must(b.ListAuditEntries(b.ctx, &suilv1.ListAuditEntriesRequest{}))(t).GetEntries() {
		audit = append(audit, fmt.Sprintln(entry.GetActor(), entry.GetAction(), entry.GetSubject()))
	}
	want := "pipeline:ci AUDIT_ACTION_TOKEN_REVOKED pipeline:ci\nuser:admin AUDIT_ACTION_TOKEN_CREATED pipeline:ci\n" +
		"event:server-start AUDIT_ACTION_TOKEN_CREATED admin\n"
	if got := strings.Join(audit, ""); got != want {
		t.Errorf("the audit is\n%swant\n%s", got, want)
	}
	for _, path := range must(filepath.Glob(filepath.Join(b.config.State, "*")))(t) {
		if must(os.Stat(path))(t).Mode() == os.ModeSocket|0o600 {
			continue
		}
		data := must(os.ReadFile(path))(t)
		if bytes.Contains(data, []byte(created.GetSecret())) || bytes.Contains(data, []byte(b.adminSecret())) && filepath.Base(path) != daemon.AdminTokenFile {
			t.Errorf("%s holds a secret", path)
		}
		if mode := must(os.Stat(path))(t).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestRestartMakesAnAdminOnlyIfNoneIsLeft(t *testing.T) {
	b := newFixture(t, 0).start()
	first := b.adminSecret()
	if b.restart(); b.adminSecret() != first {
		t.Error("a restart replaced the admin's token")
	}
	must(b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: "admin", Force: true}))(t)
	b.restart()
	must(b.ListTokens(b.ctx, &suilv1.ListTokensRequest{}))(t)
	_, err := b.ListTokens(b.as(first), &suilv1.ListTokensRequest{})
	b.wantCode(err, codes.Unauthenticated, "")
}
