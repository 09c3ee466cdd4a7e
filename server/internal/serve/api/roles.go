package api

import (
	"cmp"
	"context"
	"slices"
	"strings"

	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/serve/token"
)

// This file decides who may do what. No handler looks at a role.

const (
	anyToken  = suilv1.AccessRole_ACCESS_ROLE_UNSPECIFIED
	viewer    = suilv1.AccessRole_ACCESS_ROLE_VIEWER
	planner   = suilv1.AccessRole_ACCESS_ROLE_PLANNER
	operator  = suilv1.AccessRole_ACCESS_ROLE_OPERATOR
	publisher = suilv1.AccessRole_ACCESS_ROLE_PUBLISHER
	reporter  = suilv1.AccessRole_ACCESS_ROLE_REPORTER
	admin     = suilv1.AccessRole_ACCESS_ROLE_ADMIN
)

// ranked has the roles that each include those before them. Reporter is separate, and only admin includes it.
var ranked = []suilv1.AccessRole{viewer, planner, operator, publisher, admin}

func includes(role, needed suilv1.AccessRole) bool {
	rank := slices.Index(ranked, needed)
	return role == admin || role == needed || rank >= 0 && rank < slices.Index(ranked, role)
}

// A rule says who may make a call.
type rule struct {
	// role is the lowest role that may, and wording how a refusal puts that, if the name would not do.
	role    suilv1.AccessRole
	wording string
	// nodes finds the nodes that a token's scope must cover. A run's nodes are known only to the engine, so for
	// those inEngine is set instead. With neither, a token with a scope may make the call only if a viewer may.
	nodes    nodeFinder
	inEngine bool
}

const planOrApply = "planner for a plan, or operator for an apply"

// rules has the rule of each method. One that is not here is refused. A request may need more: see [ruleOf].
var rules = map[string]rule{
	healthv1.Health_Check_FullMethodName:                              {role: anyToken},
	healthv1.Health_List_FullMethodName:                               {role: anyToken},
	healthv1.Health_Watch_FullMethodName:                              {role: anyToken},
	reflectionv1.ServerReflection_ServerReflectionInfo_FullMethodName: {role: anyToken},
	suilv1.TokenService_GetCaller_FullMethodName:                      {role: anyToken},
	suilv1.TokenService_SignIn_FullMethodName:                         {role: anyToken},
	suilv1.TokenService_SignOut_FullMethodName:                        {role: anyToken},

	suilv1.AuditService_ListAuditEntries_FullMethodName:       {role: viewer},
	suilv1.ComplianceService_ListCompliance_FullMethodName:    {role: viewer},
	suilv1.FleetEventService_ListFleetEvents_FullMethodName:   {role: viewer},
	suilv1.HistoryService_DiffRuns_FullMethodName:             {role: viewer},
	suilv1.HistoryService_GetReport_FullMethodName:            {role: viewer},
	suilv1.HistoryService_GetRun_FullMethodName:               {role: viewer},
	suilv1.HistoryService_GetRunCatalog_FullMethodName:        {role: viewer},
	suilv1.HistoryService_ListRunNodes_FullMethodName:         {role: viewer},
	suilv1.HistoryService_ListRuns_FullMethodName:             {role: viewer},
	suilv1.LedgerService_GetActivity_FullMethodName:           {role: viewer},
	suilv1.LedgerService_GetUsage_FullMethodName:              {role: viewer},
	suilv1.LedgerService_ListDrift_FullMethodName:             {role: viewer},
	suilv1.LedgerService_ListDriftingResources_FullMethodName: {role: viewer},
	suilv1.LedgerService_ListMachines_FullMethodName:          {role: viewer},
	suilv1.LedgerService_ListPackages_FullMethodName:          {role: viewer},
	suilv1.LedgerService_ListResourceHistory_FullMethodName:   {role: viewer},
	suilv1.LedgerService_ListRows_FullMethodName:              {role: viewer},
	suilv1.NodeService_GetFacts_FullMethodName:                {role: viewer},
	suilv1.NodeService_ListNodes_FullMethodName:               {role: viewer},
	suilv1.PolicyService_ListApprovals_FullMethodName:         {role: viewer},
	suilv1.PolicyService_ListEnvironments_FullMethodName:      {role: viewer},
	suilv1.RevisionService_GetRevision_FullMethodName:         {role: viewer},
	suilv1.RevisionService_ListPushes_FullMethodName:          {role: viewer},
	suilv1.RevisionService_ListRevisions_FullMethodName:       {role: viewer},
	suilv1.RunService_WatchRun_FullMethodName:                 {role: viewer},
	suilv1.ScheduleService_ListPauses_FullMethodName:          {role: viewer},
	suilv1.SiteService_DiffCatalogs_FullMethodName:            {role: viewer},
	suilv1.SiteService_ExplainConfig_FullMethodName:           {role: viewer},
	suilv1.SiteService_ExplainKey_FullMethodName:              {role: viewer},
	suilv1.SiteService_GetCatalog_FullMethodName:              {role: viewer},
	suilv1.SiteService_GetConfig_FullMethodName:               {role: viewer},
	suilv1.SiteService_GetSchema_FullMethodName:               {role: viewer},
	suilv1.SiteService_ListModules_FullMethodName:             {role: viewer},
	suilv1.SiteService_ListTasks_FullMethodName:               {role: viewer},
	suilv1.SiteService_RenderFile_FullMethodName:              {role: viewer},
	suilv1.SiteService_ValidateSite_FullMethodName:            {role: viewer},

	suilv1.ActionService_StartTask_FullMethodName:  {role: planner, wording: planOrApply, inEngine: true},
	suilv1.NodeService_CollectFacts_FullMethodName: {role: planner, nodes: targetsInSite},
	suilv1.RunService_CancelRun_FullMethodName:     {role: planner, wording: planOrApply, inEngine: true},
	suilv1.RunService_ResumeRun_FullMethodName:     {role: planner, wording: planOrApply, inEngine: true},
	suilv1.RunService_StartRun_FullMethodName:      {role: planner, wording: planOrApply, inEngine: true},

	suilv1.LedgerService_ForgetMachines_FullMethodName:   {role: operator, nodes: targetsInLedger},
	suilv1.MachineService_DisownResources_FullMethodName: {role: operator, nodes: namedNode},
	suilv1.PolicyService_ApprovePlan_FullMethodName:      {role: operator, inEngine: true},
	suilv1.PolicyService_RejectPlan_FullMethodName:       {role: operator, inEngine: true},
	suilv1.ScheduleService_ConvergeNode_FullMethodName:   {role: operator, nodes: namedNode},
	suilv1.ScheduleService_PauseNodes_FullMethodName:     {role: operator, nodes: targetsInSite},
	suilv1.ScheduleService_UnpauseNodes_FullMethodName:   {role: operator, nodes: targetsInSite},

	suilv1.RevisionService_PushRevision_FullMethodName: {role: publisher},

	suilv1.ImportService_ImportReports_FullMethodName: {role: reporter},

	suilv1.ActionService_ListCommandResults_FullMethodName: {role: admin},
	suilv1.ActionService_ReadFetchedFile_FullMethodName:    {role: admin},
	suilv1.ActionService_SelectNodes_FullMethodName:        {role: admin},
	suilv1.ActionService_StartCommand_FullMethodName:       {role: admin},
	suilv1.ActionService_StartFetch_FullMethodName:         {role: admin},
	suilv1.InspectService_InspectNodes_FullMethodName:      {role: admin},
	suilv1.MachineService_DeleteOriginals_FullMethodName:   {role: admin},
	suilv1.MachineService_GetOriginal_FullMethodName:       {role: admin},
	suilv1.MachineService_ListOriginals_FullMethodName:     {role: admin},
	suilv1.TokenService_CreateToken_FullMethodName:         {role: admin},
	suilv1.TokenService_ListTokens_FullMethodName:          {role: admin},
	suilv1.TokenService_ReinstateToken_FullMethodName:      {role: admin},
	suilv1.TokenService_RevokeToken_FullMethodName:         {role: admin},
}

// ruleOf returns the rule for one request to a method, and the run that it names, if any.
// It goes by the request's fields, so a new method with such a field needs no case of its own.
func ruleOf(method rule, req proto.Message, named *suilv1.Run) rule {
	mode := settingOf(req, hasMode.GetMode)
	if _, ok := req.(*suilv1.CancelRunRequest); ok {
		mode = named.GetMode()
	}
	_, resumes := req.(*suilv1.ResumeRunRequest)
	switch {
	case settingOf(req, hasShowSensitive.GetShowSensitive):
		return rule{role: admin}
	case settingOf(req, hasOverridePolicy.GetOverridePolicy) != "":
		return rule{role: admin, wording: "admin, since it overrides the policy"}
	case resumes && (named.GetCommand() != nil || named.GetFetch() != nil):
		return rule{role: admin}
	case method.role != planner:
	case mode == suilv1.RunMode_RUN_MODE_APPLY:
		method.role, method.wording = operator, ""
	case len(settingOf(req, hasTask.GetTask).GetParams()) > 0:
		// A plan runs the task's conditions and probes, and a param may be part of one.
		method.role, method.wording = operator, "operator, since it gives the task params"
	}
	return method
}

// The fields of requests that bear on who may make them.
type (
	hasMode           interface{ GetMode() suilv1.RunMode }
	hasOverridePolicy interface{ GetOverridePolicy() string }
	hasShowSensitive  interface{ GetShowSensitive() bool }
	hasTask           interface{ GetTask() *suilv1.TaskCall }
)

// settingOf returns a field of a request, or of the StartRunRequest inside it. It is zero if neither has that field.
func settingOf[Has, T any](req proto.Message, get func(Has) T) (value T) {
	if has, ok := req.(Has); ok {
		return get(has)
	}
	if outer, ok := req.(interface {
		GetRun() *suilv1.StartRunRequest
	}); ok {
		return settingOf(outer.GetRun(), get)
	}
	return value
}

// permits refuses a caller whose role is too low, or who has a scope and must not.
func (r rule) permits(caller *suilv1.Token) error {
	switch {
	case r.role == anyToken:
	case !includes(caller.GetRole(), r.role):
		return fault.Denied.Errorf("this needs the role %s, and the token %q has the role %s",
			cmp.Or(r.wording, enumword.Of(r.role)), caller.GetName(), enumword.Of(caller.GetRole()))
	case len(caller.GetEnvironments()) > 0 && r.role != viewer && r.nodes == nil && !r.inEngine:
		return fault.Denied.Errorf("this needs a token without a scope, and the token %q is limited to %s",
			caller.GetName(), strings.Join(caller.GetEnvironments(), ", "))
	}
	return nil
}

// requester returns the current caller as the engine knows it.
func requester(ctx context.Context) policy.Caller {
	caller := callerOf(ctx)
	return policy.Caller{
		Actor: caller.GetActor(), Person: token.Person(caller), Scope: caller.GetEnvironments(), Admin: rule{role: admin}.permits(caller) == nil,
	}
}
