package converge_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// The times, from the command, at which a pretended machine goes down, answers again, and has booted.
const (
	goesDown  = 5 * time.Second
	comesUp   = time.Minute
	hasBooted = 2 * time.Minute
)

// pretender is an executor that runs nothing, so no test here can reboot anything. Any command
// but a reboot makes the file that its one argument names.
type pretender struct {
	executorv1.UnimplementedExecutorServiceServer
	*node

	mu      sync.Mutex
	files   map[string]bool
	reboots int
	told    time.Time
	// These describe the machine from the start.
	firstBoot, refusal string
	loginError         error
	// These describe it after a reboot.
	staysUp, staysDown, hangs, otherMachine, stillAsks bool
}

const asksForReboot = "/run/reboot-required"

// pretend runs a test on a pretender, whose catalogue is a change, a reboot that it refreshes, and a later change.
func pretend(t *testing.T, test func(*pretender)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p := &pretender{node: &node{t: t}, files: make(map[string]bool)}
		p.job = converge.Job{
			Node: "test", Dial: p.dial, Store: p.node, Key: secret.NewStoreKey(),
			Compile: func(context.Context, *suilv1.Facts, converge.Prober) (*catalog.Catalog, error) { return p.catalog, nil },
		}
		p.reset()
		p.module(catalog.Module{Name: "m"})
		p.rebootFor("r", p.makes("/cause"))
		p.makes("/later")
		test(p)
	})
}

func (p *pretender) makes(path string) declared {
	return p.add("command", path, &kind.Command{Run: kind.Argv{path}, Creates: path})
}

func (p *pretender) rebootFor(name string, source declared) {
	p.add("reboot", name, &kind.Reboot{OnRefresh: true}).after(source).RefreshOn = []int{source.index}
}

func (p *pretender) wantReboots(reboots, owed int) {
	p.t.Helper()
	if p.reboots != reboots || len(p.memory.Owed) != owed {
		p.t.Fatalf("%d reboots, and %v owed; want %d and %d", p.reboots, p.memory.Owed, reboots, owed)
	}
}

func (p *pretender) since(d time.Duration) bool {
	return p.reboots > 0 && !p.staysUp && time.Since(p.told) >= d
}

type pretendedConn struct {
	*grpc.ClientConn
	server *grpc.Server
}

func (c pretendedConn) Close() error {
	defer c.server.Stop()
	return c.ClientConn.Close()
}

func (p *pretender) dial(context.Context, bool) (*converge.Session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.since(goesDown) && (p.staysDown || !p.since(comesUp)) {
		return nil, errors.New("no route to host")
	}
	listener, server := bufconn.Listen(1<<16), grpc.NewServer()
	executorv1.RegisterExecutorServiceServer(server, p)
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	client, err := grpc.NewClient("passthrough:///test", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	login := converge.Login{Confirm: func(context.Context) error { return p.loginError }}
	return &converge.Session{Conn: pretendedConn{client, server}, Login: login}, err
}

func answerEach[Req, Resp any](p *pretender, stream grpc.BidiStreamingServer[Req, Resp], answer func(*Req) *Resp) error {
	for {
		req, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		p.mu.Lock()
		resp := answer(req)
		p.mu.Unlock()
		if err := stream.Send(resp); err != nil {
			return err
		}
	}
}

func (p *pretender) Collect(stream executorv1.ExecutorService_CollectServer) error {
	return answerEach(p, stream, func(req *executorv1.CollectRequest) *executorv1.CollectResponse {
		o := &executorv1.Observation{Kind: &executorv1.Observation_Error{Error: "not pretended"}}
		switch probe := req.GetProbe().GetKind().(type) {
		case *executorv1.Probe_Facts:
			o.Kind = &executorv1.Observation_Facts{Facts: p.facts()}
		case *executorv1.Probe_Path:
			state := &executorv1.PathState{Path: probe.Path.GetPath()}
			if p.files[state.GetPath()] {
				state.Type = executorv1.PathType_PATH_TYPE_FILE
			}
			o.Kind = &executorv1.Observation_Path{Path: state}
		case *executorv1.Probe_Command:
			state := &executorv1.CommandState{Stdout: []byte("starting\nslow.service\n")}
			if p.since(hasBooted) && !p.hangs {
				state.Stdout = []byte("degraded\n")
			} else if p.reboots > 0 && !p.since(goesDown) {
				state.Stdout = []byte("stopping\n")
			}
			o.Kind = &executorv1.Observation_Command{Command: state}
		}
		return &executorv1.CollectResponse{Part: &executorv1.CollectResponse_Observation{Observation: o}}
	})
}

func (p *pretender) facts() *executorv1.Facts {
	boots, machine := p.reboots, strings.Repeat("a", 32)
	if !p.since(comesUp) {
		boots = max(0, boots-1)
	} else if p.otherMachine {
		machine = strings.Repeat("b", 32)
	}
	id := fmt.Sprintf("00000000-0000-4000-8000-%012d", boots)
	if boots == 0 {
		id = cmp.Or(p.firstBoot, id)
	}
	return &executorv1.Facts{
		OsId: []byte("debian"), OsVersionId: []byte("12"), Arch: "amd64", Hostname: []byte("test"), Cpus: 1, MachineId: []byte(machine), BootId: []byte(id),
	}
}

func (p *pretender) Apply(stream executorv1.ExecutorService_ApplyServer) error {
	return answerEach(p, stream, func(req *executorv1.ApplyRequest) *executorv1.ApplyResponse {
		result := &executorv1.Result{Status: executorv1.Status_STATUS_DONE}
		switch argv := req.GetOperation().GetRun().GetCommand().GetArgv(); {
		case len(argv) == 1 && p.reboots > 0 && !p.since(hasBooted):
			p.t.Errorf("%s ran before the boot had finished", argv)
		case len(argv) == 1:
			p.files[argv[0]] = true
		case p.refusal != "":
			result = &executorv1.Result{Status: executorv1.Status_STATUS_FAILED, Error: p.refusal}
		case len(p.memory.Owed) == 0:
			p.t.Error("the reboot was sent before it was stored as owed")
		default:
			p.reboots, p.told, p.files[asksForReboot] = p.reboots+1, time.Now(), p.stillAsks
		}
		return &executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Result{Result: result}}
	})
}

func (*pretender) Settle(context.Context, *executorv1.SettleRequest) (*executorv1.SettleResponse, error) {
	return new(executorv1.SettleResponse), nil
}

func TestTheCatalogueGoesOnAfterTheBootAndOneRebootServesAll(t *testing.T) {
	pretend(t, func(p *pretender) {
		p.rebootFor("again", declared{p.catalog.Resources[0], 0})
		p.job.Approved = p.plan().want("would_change would_change would_change would_change").Report
		p.apply().want("changed changed changed unchanged").sent(3)
		p.wantReboots(1, 0)
	})
}

func TestANodeThatDoesNotComeBackFailsWithTheLastError(t *testing.T) {
	for message, spoil := range map[string]func(*pretender){
		"no route to host":        func(p *pretender) { p.staysDown = true },
		"it has not gone down":    func(p *pretender) { p.staysUp = true },
		"another machine answers": func(p *pretender) { p.otherMachine = true },
	} {
		pretend(t, func(p *pretender) {
			spoil(p)
			p.apply().want("changed failed skipped").fails("apply", "did not come back within 10m0s: "+message)
			p.wantReboots(1, 1)
		})
	}
}

func TestABootThatNeverFinishesFailsButPaysTheDebt(t *testing.T) {
	pretend(t, func(p *pretender) {
		p.hangs = true
		p.apply().want("changed failed skipped").fails("apply", "waits for slow.service")
		p.wantReboots(1, 0)
	})
}

func TestARebootThatCannotBeginStaysOwed(t *testing.T) {
	for message, spoil := range map[string]func(*pretender){
		"refused to reboot: exit status 1": func(p *pretender) { p.refusal = "exit status 1" },
		"no valid boot id":                 func(p *pretender) { p.firstBoot = "none" },
		"a new login failed: denied": func(p *pretender) {
			p.loginError, p.catalog.Resources[0].Unguarded = errors.New("denied"), true
		},
	} {
		pretend(t, func(p *pretender) {
			spoil(p)
			p.apply().want("changed failed skipped").fails("apply", message)
			p.wantReboots(0, 1)
		})
	}
}

// interrupted applies, and stops the run while the node is down.
func (p *pretender) interrupted() report {
	ctx, cancel := context.WithTimeout(p.t.Context(), comesUp/2)
	defer cancel()
	defer time.Sleep(hasBooted)
	return p.run(ctx, converge.Apply).fails("interrupted", "the run was stopped")
}

func TestABootThatNoRunSawPaysTheDebt(t *testing.T) {
	pretend(t, func(p *pretender) {
		p.interrupted().want("changed unknown skipped")
		p.wantReboots(1, 1)
		p.apply().want("unchanged unchanged changed")
		p.wantReboots(1, 0)
	})
}

func TestATaskThatIsResumedDoesNotRebootAgainButANewOneDoes(t *testing.T) {
	for resumes, reboots := range map[bool]int{true: 1, false: 2} {
		pretend(t, func(p *pretender) {
			p.reset()
			p.catalog.Once = true
			p.add("reboot", "r", new(kind.Reboot))
			p.interrupted()
			p.job.Resumes = resumes
			p.apply()
			p.wantReboots(reboots, 0)
		})
	}
}

func TestTheSitesRunsNeitherRepeatNorLoseATasksReboot(t *testing.T) {
	pretend(t, func(p *pretender) {
		p.reset()
		site := p.catalog
		p.reset()
		task := p.catalog
		task.Once = true
		p.add("reboot", "r", new(kind.Reboot))
		ctx, cancel := context.WithTimeout(p.t.Context(), time.Second)
		defer cancel()
		p.run(ctx, converge.Apply).want("unknown")

		p.catalog, p.job.Converged = site, func(context.Context, *converge.Session) { p.files["/in service"] = true }
		if p.apply().fails("apply", "shutting down"); p.files["/in service"] {
			p.t.Error("the node was returned to service while it went down")
		}
		time.Sleep(hasBooted)
		if p.apply().sent(0); !p.files["/in service"] || !p.memory.Owed[0].Paid {
			p.t.Errorf("after the boot, %v is owed", p.memory.Owed)
		}
		p.catalog, p.job.Resumes = task, true
		p.apply()
		p.wantReboots(1, 0)
	})
}

func TestARebootThatIsNotAllowedStaysOwedAndFailsNothing(t *testing.T) {
	pretend(t, func(p *pretender) {
		p.job.NoReboot = errors.New("not now")
		for _, outcomes := range []string{"changed unchanged changed", "unchanged unchanged unchanged"} {
			if r := p.apply().want(outcomes); r.GetFailure() != nil || !strings.Contains(fmt.Sprint(r.GetWarnings()), "stays owed: not now") {
				t.Errorf("the failure is {%v}, and the warnings are %q", r.GetFailure(), r.GetWarnings())
			}
			p.wantReboots(0, 1)
		}
		p.job.NoReboot = nil
		p.apply().want("unchanged changed unchanged")
		p.wantReboots(1, 0)
	})
}

func TestATasksRebootPaysTheSitesAndIsNeverItsDebt(t *testing.T) {
	pretend(t, func(p *pretender) {
		site := p.catalog
		p.job.NoReboot, p.files[asksForReboot] = errors.New("not now"), true
		p.apply()
		p.reset()
		p.catalog.Once = true
		p.add("reboot", "r", &kind.Reboot{IfNeeded: true})
		p.apply()
		p.wantReboots(0, 2)
		p.job.NoReboot = nil
		p.apply().want("changed")
		p.wantReboots(1, 0)
		p.catalog = site
		p.apply().sent(0)
	})
}

func TestTheMachineThatRunsTheRolloutIsNeverRebooted(t *testing.T) {
	own, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		t.Skip("this machine has no boot id")
	}
	pretend(t, func(p *pretender) {
		p.firstBoot = strings.TrimSpace(string(own))
		p.apply().want("changed unchanged changed")
		p.wantReboots(0, 1)
		p.add("reboot", "now", new(kind.Reboot))
		p.apply().fails("apply", "never reboots the machine that it runs on")
		p.wantReboots(0, 1)
	})
}

func TestAPlanShowsEveryRebootThatItAllows(t *testing.T) {
	pretend(t, func(p *pretender) {
		p.reset()
		p.makes("/cause")
		p.add("reboot", "r", &kind.Reboot{IfNeeded: true})
		p.plan().want("would_change known_after_apply")
		p.apply().want("changed unchanged")

		p.job.Approved = p.plan().want("unchanged unchanged").Report
		p.files[asksForReboot] = true
		p.apply().fails("apply", "the approved plan did not show")
		p.wantReboots(0, 0)
	})
}

func TestANeedThatOutlastsARebootGetsNoSecond(t *testing.T) {
	pretend(t, func(p *pretender) {
		p.reset()
		p.add("reboot", "r", &kind.Reboot{IfNeeded: true})
		p.files[asksForReboot], p.stillAsks = true, true
		p.apply().want("changed")
		p.apply().want("unchanged")
		p.wantReboots(1, 0)
	})
}
