package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/metadata"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// Need is how much of a server's own setup a call depends on.
type Need int

// The needs. Each includes those before it.
const (
	NeedsStore Need = iota
	NeedsSite
	NeedsAll
)

// needs has the services and methods that need less than all.
var needs = map[string]Need{
	suilv1.AuditService_ServiceDesc.ServiceName:            NeedsStore,
	suilv1.FleetEventService_ServiceDesc.ServiceName:       NeedsStore,
	suilv1.HistoryService_ServiceDesc.ServiceName:          NeedsStore,
	suilv1.ImportService_ServiceDesc.ServiceName:           NeedsStore,
	suilv1.TokenService_ServiceDesc.ServiceName:            NeedsStore,
	suilv1.ActionService_ListCommandResults_FullMethodName: NeedsStore,
	suilv1.LedgerService_GetUsage_FullMethodName:           NeedsStore,
	suilv1.RunService_CancelRun_FullMethodName:             NeedsStore,
	suilv1.RunService_WatchRun_FullMethodName:              NeedsStore,
	suilv1.ScheduleService_ListPauses_FullMethodName:       NeedsStore,

	suilv1.LedgerService_ServiceDesc.ServiceName:        NeedsSite,
	suilv1.PolicyService_ServiceDesc.ServiceName:        NeedsSite,
	suilv1.ScheduleService_ServiceDesc.ServiceName:      NeedsSite,
	suilv1.RevisionService_GetRevision_FullMethodName:   NeedsSite,
	suilv1.RevisionService_ListPushes_FullMethodName:    NeedsSite,
	suilv1.RevisionService_ListRevisions_FullMethodName: NeedsSite,
}

func serviceOf(method string) string { return strings.TrimPrefix(path.Dir(method), "/") }

func needOf(method string) Need {
	for _, name := range []string{method, serviceOf(method)} {
		if need, ok := needs[name]; ok {
			return need
		}
	}
	return NeedsAll
}

// ReadsOnlySite reports whether an embedded server answers a method without holding the
// store, unless the request names a stored revision.
func ReadsOnlySite(method string) bool {
	return serviceOf(method) == suilv1.SiteService_ServiceDesc.ServiceName ||
		method == suilv1.NodeService_ListNodes_FullMethodName || method == suilv1.NodeService_GetFacts_FullMethodName ||
		method == suilv1.TokenService_GetCaller_FullMethodName
}

// Setting is one thing that an embedded server was started with.
type Setting struct {
	// Name is for errors, such as "site folder".
	Name, Value string
	// For is the least need that includes it.
	For Need
}

func (s Setting) digest() string {
	sum := sha256.Sum256([]byte(s.Name + "\x00" + s.Value))
	return hex.EncodeToString(sum[:])
}

// Setup is who runs an embedded server, and with what. A guest sends its own with each call,
// so that a host never answers from settings that the guest did not ask for.
type Setup struct {
	User     string
	Settings []Setting
}

// The keys of a Setup in a call's metadata.
const (
	userKey     = "suil-user-bin"
	settingsKey = "suil-settings"
)

// GetRequestMetadata implements credentials.PerRPCCredentials.
func (s Setup) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	var digests []string
	for _, setting := range s.Settings {
		digests = append(digests, setting.digest())
	}
	return map[string]string{userKey: s.User, settingsKey: strings.Join(digests, " ")}, nil
}

// RequireTransportSecurity implements credentials.PerRPCCredentials.
func (Setup) RequireTransportSecurity() bool { return false }

// identifyGuest believes the caller. Only the host's own user and root can open its socket.
func (s Setup) identifyGuest(ctx context.Context) (*suilv1.Token, error) {
	if names := metadata.ValueFromIncomingContext(ctx, userKey); len(names) == 1 {
		return AsUser(names[0])(ctx)
	}
	return AsUser(s.User)(ctx)
}

// checkGuest refuses a call that depends on a setting in which the caller differs.
func (s Setup) checkGuest(ctx context.Context, method, holder string) error {
	theirs := strings.Fields(strings.Join(metadata.ValueFromIncomingContext(ctx, settingsKey), " "))
	for _, setting := range s.Settings {
		if setting.For <= needOf(method) && !slices.Contains(theirs, setting.digest()) {
			return fault.Unavailable.Errorf("the state is held by %s, which has another %s", holder, setting.Name).
				Hint("wait for it to end, or use the same %s", setting.Name)
		}
	}
	return nil
}
