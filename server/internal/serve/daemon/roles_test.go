package daemon_test

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
)

// The roles that may make a call.
const (
	admins     = "admin"
	publishers = "publisher " + admins
	operators  = "operator " + publishers
	planners   = "planner " + operators
	viewers    = "viewer " + planners
	reporters  = "reporter " + admins
	everyone   = "reporter " + viewers
)

// The scopes that may make a call. Its node, n1, is in staging, and the policy no longer has "gone".
const (
	unscoped = "none"
	covering = unscoped + " staging staging+production staging+gone"
	anyScope = covering + " production gone"
)

// calls says who may make each call. Every method must be here.
var calls = []struct{ method, request, roles, scopes string }{
	{"Health/Check", ``, everyone, anyScope},
	{"Health/List", ``, everyone, anyScope},
	{"Health/Watch", ``, everyone, anyScope},
	{"ServerReflection/ServerReflectionInfo", ``, everyone, anyScope},

	{"ActionService/ListCommandResults", `"runId": "COMMAND"`, admins, unscoped},
	{"ActionService/ReadFetchedFile", `"runId": "COMMAND"`, admins, unscoped},
	{"ActionService/SelectNodes", `N1`, admins, unscoped},
	{"ActionService/StartCommand", `"run": {APPLY, N1}`, admins, unscoped},
	{"ActionService/StartFetch", `"run": {APPLY, N1}`, admins, unscoped},
	{"ActionService/StartTask", `"run": {PLAN, N1}, "task": {"name": "app.nap"}`, planners, covering},
	{"ActionService/StartTask", `"run": {APPLY, N1}, "task": {"name": "app.nap"}`, operators, covering},
	{"ActionService/StartTask", `"run": {PLAN, N1}, "task": {"name": "app.nap", "params": [{"name": "why", "value": "x"}]}`, operators, covering},
	{"ActionService/StartTask", `"run": {APPLY, N1, "overridePolicy": "fire"}, "task": {"name": "app.nap"}`, admins, unscoped},
	{"AuditService/ListAuditEntries", ``, viewers, anyScope},
	{"ComplianceService/ListCompliance", ``, viewers, anyScope},
	{"FleetEventService/ListFleetEvents", ``, viewers, anyScope},
	{"HistoryService/DiffRuns", ``, viewers, anyScope},
	{"HistoryService/GetReport", `"runId": "FAILED", "node": "n1"`, viewers, anyScope},
	{"HistoryService/GetReport", `"runId": "FAILED", "node": "n1", "showSensitive": true`, admins, unscoped},
	{"HistoryService/GetRun", `"runId": "FAILED"`, viewers, anyScope},
	{"HistoryService/GetRunCatalog", ``, viewers, anyScope},
	{"HistoryService/ListRunNodes", ``, viewers, anyScope},
	{"HistoryService/ListRuns", ``, viewers, anyScope},
	{"ImportService/ImportReports", ``, reporters, unscoped},
	{"InspectService/InspectNodes", `N1, "resources": ["no such kind"]`, admins, unscoped},
	{"LedgerService/ForgetMachines", `N1`, operators, covering},
	{"LedgerService/GetUsage", ``, viewers, anyScope},
	{"LedgerService/ListDrift", ``, viewers, anyScope},
	{"LedgerService/ListDriftingResources", ``, viewers, anyScope},
	{"LedgerService/GetActivity", ``, viewers, anyScope},
	{"LedgerService/ListMachines", ``, viewers, anyScope},
	{"LedgerService/ListPackages", `"node": "n1"`, viewers, anyScope},
	{"LedgerService/ListResourceHistory", ``, viewers, anyScope},
	{"LedgerService/ListRows", ``, viewers, anyScope},
	{"MachineService/DeleteOriginals", `"node": "n1"`, admins, unscoped},
	{"MachineService/DisownResources", `"node": "n1"`, operators, covering},
	{"MachineService/GetOriginal", `"node": "n1"`, admins, unscoped},
	{"MachineService/ListOriginals", `"node": "n1"`, admins, unscoped},
	{"NodeService/CollectFacts", `N1`, planners, covering},
	{"NodeService/GetFacts", `"node": "n1"`, viewers, anyScope},
	{"NodeService/ListNodes", ``, viewers, anyScope},
	{"PolicyService/ApprovePlan", `"runId": "PLANNED"`, operators, covering},
	{"PolicyService/ListApprovals", ``, viewers, anyScope},
	{"PolicyService/ListEnvironments", ``, viewers, anyScope},
	{"PolicyService/RejectPlan", `"runId": "PLANNED"`, operators, covering},
	{"RevisionService/GetRevision", ``, viewers, anyScope},
	{"RevisionService/ListPushes", ``, viewers, anyScope},
	{"RevisionService/ListRevisions", ``, viewers, anyScope},
	{"RevisionService/PushRevision", ``, publishers, unscoped},
	{"RunService/CancelRun", `"runId": "PLANNED"`, planners, covering},
	{"RunService/CancelRun", `"runId": "FAILED"`, operators, covering},
	{"RunService/ResumeRun", `PLAN, "runId": "FAILED"`, planners, covering},
	{"RunService/ResumeRun", `APPLY, "runId": "FAILED"`, operators, covering},
	{"RunService/ResumeRun", `APPLY, "runId": "FAILED", "overridePolicy": "fire"`, admins, unscoped},
	{"RunService/ResumeRun", `APPLY, "runId": "COMMAND"`, admins, unscoped},
	{"RunService/StartRun", `PLAN, N1`, planners, covering},
	{"RunService/StartRun", `APPLY, N1`, operators, covering},
	{"RunService/StartRun", `APPLY, N1, "overridePolicy": "fire"`, admins, unscoped},
	{"RunService/WatchRun", `"runId": "FAILED"`, viewers, anyScope},
	{"RunService/WatchRun", `"runId": "FAILED", "showSensitive": true`, admins, unscoped},
	{"ScheduleService/ConvergeNode", `"node": "n1"`, operators, covering},
	{"ScheduleService/ListPauses", ``, viewers, anyScope},
	{"ScheduleService/PauseNodes", `N1, "duration": "60s", "reason": "a test"`, operators, covering},
	{"ScheduleService/UnpauseNodes", `N1`, operators, covering},
	{"SiteService/DiffCatalogs", ``, viewers, anyScope},
	{"SiteService/ExplainConfig", ``, viewers, anyScope},
	{"SiteService/ExplainKey", ``, viewers, anyScope},
	{"SiteService/GetCatalog", `"node": "n1"`, viewers, anyScope},
	{"SiteService/GetConfig", `"node": "n1"`, viewers, anyScope},
	{"SiteService/GetSchema", ``, viewers, anyScope},
	{"SiteService/ListModules", ``, viewers, anyScope},
	{"SiteService/ListTasks", ``, viewers, anyScope},
	{"SiteService/RenderFile", `"node": "n1"`, viewers, anyScope},
	{"SiteService/RenderFile", `"node": "n1", "showSensitive": true`, admins, unscoped},
	{"SiteService/ValidateSite", ``, viewers, anyScope},
	{"TokenService/CreateToken", ``, admins, unscoped},
	{"TokenService/GetCaller", ``, everyone, anyScope},
	{"TokenService/ListTokens", ``, admins, unscoped},
	{"TokenService/ReinstateToken", ``, admins, unscoped},
	{"TokenService/RevokeToken", ``, admins, unscoped},
	{"TokenService/SignIn", ``, everyone, anyScope},
	{"TokenService/SignOut", ``, everyone, anyScope},
}

const (
	twoEnvironments   = "environments:\n  staging: {labels: {env: staging}}\n  production: {labels: {env: prod}}\n"
	threeEnvironments = twoEnvironments + "  gone: {labels: {env: staging}}\n"
)

func TestEveryMethodKeepsToItsRolesAndScopes(t *testing.T) {
	b := newFixture(t, 0).withPolicy(threeEnvironments)
	// Without its key, every run on the node fails at once.
	b.addNode("n1", "ssh_key: "+filepath.Join(b.config.Credentials, "missing"))
	b.label("n1", "env: staging")
	b.write("modules/app/tasks/nap.star", "def resources(config, node, params):\n    pass\n")
	b.write("modules/app/module.yaml", "description: What the tests apply.\ntasks:\n  nap: {description: Does nothing., params: {properties: {why: {default: a}}}}\n")
	b.start()

	type holder struct {
		role, scope string
		ctx         context.Context
	}
	var holders []holder
	roles := suilv1.AccessRole(0).Descriptor().Values()
	for i := 1; i < roles.Len(); i++ {
		role := suilv1.AccessRole(roles.Get(i).Number())
		holders = append(holders, holder{enumword.Of(role), unscoped, b.token(enumword.Of(role)+"-none", role)})
		for _, scope := range strings.Fields(anyScope)[1:] {
			if role != suilv1.AccessRole_ACCESS_ROLE_REPORTER { // It cannot have a scope.
				holders = append(holders, holder{enumword.Of(role), scope, b.scoped(role, strings.Split(scope, "+")...)})
			}
		}
	}
	b.check(b.reload(twoEnvironments))

	command := must(suilv1.NewActionServiceClient(b.conn).StartCommand(b.ctx, &suilv1.StartCommandRequest{
		Run: &suilv1.StartRunRequest{Mode: apply}, Command: &suilv1.CommandCall{Argv: []string{"false"}},
	}))(t).GetRun().GetId()
	fill := strings.NewReplacer(
		"COMMAND", b.watch(command).GetId(), "FAILED", b.run(&suilv1.StartRunRequest{Mode: apply}).GetId(), "PLANNED", b.run(&suilv1.StartRunRequest{Mode: plan}).GetId(),
		"N1", `"targets": {"nodes": ["n1"]}`, "PLAN", `"mode": "RUN_MODE_PLAN"`, "APPLY", `"mode": "RUN_MODE_APPLY"`)

	for _, method := range everyMethod() {
		listed := false
		for _, c := range calls {
			if !strings.HasSuffix(method, "."+c.method) {
				continue
			}
			listed = true
			req := b.request(method, "{"+fill.Replace(c.request)+"}")
			for _, h := range holders {
				allowed := slices.Contains(strings.Fields(c.roles), h.role) && slices.Contains(strings.Fields(c.scopes), h.scope)
				err := b.call(h.ctx, method, req)
				if code := status.Code(err); allowed == (code == codes.PermissionDenied) || code == codes.Internal || code == codes.Unimplemented {
					t.Errorf("%s {%s} by a %s with the scope %s: allowed is %v, but it answers %v", c.method, c.request, h.role, h.scope, allowed, err)
				}
				if err == nil && c.scopes == covering {
					b.await("the node is free", b.idle) // Or ConvergeNode would pause before it looks again.
				}
			}
		}
		if !listed {
			t.Errorf("%s is not in the table of calls", method)
		}
	}
	b.wantCode(b.call(b.ctx, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", &emptypb.Empty{}), codes.PermissionDenied, "no role may call")
}

func (b *fixture) idle() bool {
	return must(b.ListRuns(b.ctx, &suilv1.ListRunsRequest{Scheduled: true, PageSize: 1}))(b).GetRuns()[0].GetFinishedAt() != nil
}

// request reads the JSON of a request to a method.
func (b *fixture) request(method, text string) proto.Message {
	b.Helper()
	service, name := path.Split(method)
	descriptor := must(protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.Trim(service, "/") + "." + name)))(b)
	req := dynamicpb.NewMessage(descriptor.(protoreflect.MethodDescriptor).Input())
	b.check(protojson.Unmarshal([]byte(text), req))
	return req
}

func (b *fixture) scoped(role suilv1.AccessRole, environments ...string) context.Context {
	b.Helper()
	name := enumword.Of(role) + "-" + strings.Join(environments, "-")
	return b.as(must(b.CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: name, Role: role, Environments: environments}))(b).GetSecret())
}

// label replaces a node's labels.
func (b *fixture) label(node, labels string) {
	file := "data/nodes/" + node + ".yaml"
	rest, _, _ := strings.Cut(b.read(file), "labels:")
	b.write(file, fmt.Sprintf("%slabels: {%s}\n", rest, labels))
}

func TestARefusalNamesTheRoleThatWouldDo(t *testing.T) {
	b := newFixture(t, 0).start()
	viewer, planner := b.token("vic", suilv1.AccessRole_ACCESS_ROLE_VIEWER), b.token("pat", suilv1.AccessRole_ACCESS_ROLE_PLANNER)
	_, err := b.StartRun(viewer, &suilv1.StartRunRequest{Mode: apply})
	b.wantCode(err, codes.PermissionDenied, "planner for a plan, or operator for an apply")
	_, err = b.ResumeRun(planner, &suilv1.ResumeRunRequest{Mode: apply, RunId: "none"})
	b.wantCode(err, codes.PermissionDenied, `needs the role operator, and the token "pat" has the role planner`)
}

func TestAScopeCoversANodeOnlyIfItCoversAllItsEnvironments(t *testing.T) {
	b := newFixture(t, 4).withPolicy(twoEnvironments + "  pci: {labels: {pci: yes}}\n")
	b.label("n1", "env: staging")
	b.label("n2", "env: staging, pci: yes")
	b.label("n4", "env: prod")
	b.start().want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n4")}), "succeeded: n4 changed")
	b.label("n4", "env: staging") // Its machine's record still says prod.

	staging, schedule := b.scoped(suilv1.AccessRole_ACCESS_ROLE_OPERATOR, "staging"), suilv1.NewScheduleServiceClient(b.conn)
	pause := func(ctx context.Context, nodes ...string) error {
		_, err := schedule.PauseNodes(ctx, &suilv1.PauseNodesRequest{Targets: only(nodes...), Reason: "a test", Duration: durationpb.New(time.Hour)})
		return err
	}
	b.wantCode(pause(staging, "n2"), codes.PermissionDenied, "n2 is in staging and pci")
	b.wantCode(pause(staging, "n3"), codes.PermissionDenied, "n3 is in no environment")
	b.wantCode(pause(staging, "n4"), codes.PermissionDenied, "n4 is in staging and production")
	b.wantCode(pause(staging), codes.PermissionDenied, "n2")
	if pauses := must(schedule.ListPauses(staging, &suilv1.ListPausesRequest{}))(t).GetPauses(); len(pauses) > 0 {
		t.Errorf("a refused call left %v", pauses)
	}
	b.check(pause(staging, "n1"))

	b.check(os.Remove(filepath.Join(b.site, "data/nodes/n4.yaml")))
	_, err := suilv1.NewLedgerServiceClient(b.conn).ForgetMachines(staging, &suilv1.ForgetMachinesRequest{Targets: only("n[14]")})
	b.wantCode(err, codes.PermissionDenied, "n4 is in production")
}

func TestAScopedAdminDoesNotCountAsTheLastAdmin(t *testing.T) {
	b := newFixture(t, 0).withPolicy(twoEnvironments).start()
	b.scoped(suilv1.AccessRole_ACCESS_ROLE_ADMIN, "staging")
	_, err := b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: "admin"})
	b.wantCode(err, codes.FailedPrecondition, "the last admin token")
}
