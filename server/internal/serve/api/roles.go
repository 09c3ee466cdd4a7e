package api

import (
	"strings"

	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/serve/token"
)

const (
	anyToken = suilv1.AccessRole_ACCESS_ROLE_UNSPECIFIED
	viewer   = suilv1.AccessRole_ACCESS_ROLE_VIEWER
	planner  = suilv1.AccessRole_ACCESS_ROLE_PLANNER
	operator = suilv1.AccessRole_ACCESS_ROLE_OPERATOR
	reporter = suilv1.AccessRole_ACCESS_ROLE_REPORTER
	admin    = suilv1.AccessRole_ACCESS_ROLE_ADMIN
)

// roles gives the lowest role that may call each method. A method that is not here is refused.
var roles = map[string]suilv1.AccessRole{
	healthv1.Health_Check_FullMethodName:                              anyToken,
	healthv1.Health_List_FullMethodName:                               anyToken,
	healthv1.Health_Watch_FullMethodName:                              anyToken,
	reflectionv1.ServerReflection_ServerReflectionInfo_FullMethodName: anyToken,
	suilv1.TokenService_GetCaller_FullMethodName:                      anyToken,

	suilv1.AuditService_ListAuditEntries_FullMethodName:     viewer,
	suilv1.ComplianceService_ListCompliance_FullMethodName:  viewer,
	suilv1.FleetEventService_ListFleetEvents_FullMethodName: viewer,
	suilv1.HistoryService_DiffRuns_FullMethodName:           viewer,
	suilv1.HistoryService_GetReport_FullMethodName:          viewer,
	suilv1.HistoryService_GetRun_FullMethodName:             viewer,
	suilv1.HistoryService_GetRunCatalog_FullMethodName:      viewer,
	suilv1.HistoryService_ListRunNodes_FullMethodName:       viewer,
	suilv1.HistoryService_ListRuns_FullMethodName:           viewer,
	suilv1.LedgerService_GetUsage_FullMethodName:            viewer,
	suilv1.LedgerService_ListDrift_FullMethodName:           viewer,
	suilv1.LedgerService_ListMachines_FullMethodName:        viewer,
	suilv1.LedgerService_ListResourceHistory_FullMethodName: viewer,
	suilv1.LedgerService_ListRows_FullMethodName:            viewer,
	suilv1.NodeService_GetFacts_FullMethodName:              viewer,
	suilv1.NodeService_ListNodes_FullMethodName:             viewer,
	suilv1.RevisionService_GetRevision_FullMethodName:       viewer,
	suilv1.RevisionService_ListPushes_FullMethodName:        viewer,
	suilv1.RevisionService_ListRevisions_FullMethodName:     viewer,
	suilv1.RunService_WatchRun_FullMethodName:               viewer,
	suilv1.ScheduleService_ListPauses_FullMethodName:        viewer,
	suilv1.SiteService_DiffCatalogs_FullMethodName:          viewer,
	suilv1.SiteService_ExplainKey_FullMethodName:            viewer,
	suilv1.SiteService_GetCatalog_FullMethodName:            viewer,
	suilv1.SiteService_GetConfig_FullMethodName:             viewer,
	suilv1.SiteService_GetSchema_FullMethodName:             viewer,
	suilv1.SiteService_ListModules_FullMethodName:           viewer,
	suilv1.SiteService_ListTasks_FullMethodName:             viewer,
	suilv1.SiteService_ValidateSite_FullMethodName:          viewer,

	suilv1.NodeService_CollectFacts_FullMethodName: planner,
	// For an apply, these need an operator: see requireFor. So does a task with params,
	// and resuming a command or a fetch needs an admin.
	suilv1.ActionService_StartTask_FullMethodName: planner,
	suilv1.RunService_CancelRun_FullMethodName:    planner,
	suilv1.RunService_ResumeRun_FullMethodName:    planner,
	suilv1.RunService_StartRun_FullMethodName:     planner,

	suilv1.LedgerService_ForgetMachines_FullMethodName:   operator,
	suilv1.MachineService_DisownResources_FullMethodName: operator,
	suilv1.ScheduleService_ConvergeNode_FullMethodName:   operator,
	suilv1.ScheduleService_PauseNodes_FullMethodName:     operator,
	suilv1.ScheduleService_UnpauseNodes_FullMethodName:   operator,

	suilv1.ImportService_ImportReports_FullMethodName: reporter,

	suilv1.ActionService_ListCommandResults_FullMethodName: admin,
	suilv1.ActionService_ReadFetchedFile_FullMethodName:    admin,
	suilv1.ActionService_SelectNodes_FullMethodName:        admin,
	suilv1.ActionService_StartCommand_FullMethodName:       admin,
	suilv1.ActionService_StartFetch_FullMethodName:         admin,
	suilv1.InspectService_InspectNodes_FullMethodName:      admin,
	suilv1.MachineService_DeleteOriginals_FullMethodName:   admin,
	suilv1.MachineService_GetOriginal_FullMethodName:       admin,
	suilv1.MachineService_ListOriginals_FullMethodName:     admin,
	suilv1.RevisionService_PushRevision_FullMethodName:     admin,
	suilv1.TokenService_CreateToken_FullMethodName:         admin,
	suilv1.TokenService_ListTokens_FullMethodName:          admin,
	suilv1.TokenService_RevokeToken_FullMethodName:         admin,
}

func authorize(caller *suilv1.Token, method string) error {
	needed, listed := roles[method]
	if !listed {
		return fault.Denied.Errorf("no role may call %s", method)
	}
	hasMode := method == suilv1.ActionService_StartTask_FullMethodName || strings.HasPrefix(method, "/"+suilv1.RunService_ServiceDesc.ServiceName)
	if needed == planner && hasMode && !token.Allows(caller.GetRole(), needed) {
		return refuse(caller, "planner for a plan, or operator for an apply")
	}
	return require(caller, needed)
}

// requireFor checks that a caller may start or stop a run of that mode.
func requireFor(caller *suilv1.Token, mode suilv1.RunMode) error {
	if mode == suilv1.RunMode_RUN_MODE_APPLY {
		return require(caller, operator)
	}
	return require(caller, planner)
}

func require(caller *suilv1.Token, needed suilv1.AccessRole) error {
	if needed == anyToken || token.Allows(caller.GetRole(), needed) {
		return nil
	}
	return refuse(caller, enumword.Of(needed))
}

func refuse(caller *suilv1.Token, needed string) error {
	return fault.Denied.Errorf("this needs the role %s, and the token %q has the role %s", needed, caller.GetName(), enumword.Of(caller.GetRole()))
}
