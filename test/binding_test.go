package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// newHash has the full length, since newer versions of chpasswd refuse any other.
const newHash = "$5$new$0123456789012345678901234567890123456789012"

const (
	firstKey  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
	secondKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC"
)

// A subject is a part of a random site. NAME stands for a name of its own, and its scripts
// run in the folder /srv/NAME, which is emptied before each of states.
type subject struct {
	declaration string
	// converged is a test that the node matches.
	converged string
	// states has a script for each of several distinct states. Only the first matches.
	states []string
}

var subjects = []subject{
	{`file("/srv/NAME/f", content = "new\n")`, `test "$(cat f)" = new`,
		[]string{"echo new >f", "true", "echo old >f", "echo own >f"}},
	{`file("/srv/NAME/f", content = "new\n", sensitive = True)`, `test "$(cat f)" = new`,
		[]string{"echo new >f", "true", "echo old >f", "echo own >f"}},
	{`file("/srv/NAME/f", state = "absent")`, `test ! -e f`,
		[]string{"true", "echo old >f; touch -d @1 f", "echo own >f; touch -d @1 f"}},
	{`file("/srv/NAME/f", mode = "0600")`, `test $(stat -c %a f) = 600`,
		[]string{"install -m 600 /dev/null f", "install -m 644 /dev/null f", "install -m 640 /dev/null f"}},
	{`directory("/srv/NAME", purge = True, recursive = True)`, `test -z "$(ls)"`,
		[]string{"true", "echo old >a", "echo own >a", "echo old >a; touch b", "mkdir d; echo old >d/a", "mkdir d; echo own >d/a"}},
	{`symlink("/srv/NAME/l", target = "new")`, `test $(readlink l) = new`,
		[]string{"ln -s new l", "ln -s old l", "echo old >l", "echo own >l"}},
	{`line("NAME", path = "/srv/NAME/f", line = "a=new", match = "^a=")`, `grep -x a=new f`,
		[]string{"echo a=new >f", "echo a=old >f", "echo a=own >f", "true"}},
	// The command brings a file, as a package does, and the run may overwrite that.
	{`command("NAME", run = "cd /srv/NAME; touch done; echo stock >f", unless = "test -e /srv/NAME/done")
file("/srv/NAME/f", content = "new\n")`, `test -e done && test "$(cat f)" = new`,
		[]string{"touch done; echo new >f", "true", "touch done; echo own >f"}},
	// The owner does not exist when the plan is made.
	{`user("NAME")
file("/srv/NAME/f", content = "new\n", owner = "NAME")`, `test "$(cat f) $(stat -c %U f)" = "new NAME"`,
		[]string{"useradd NAME; echo new >f; chown NAME f", "echo old >f", "echo own >f"}},
	{`user("NAME", password_hash = "` + newHash + `")`, `grep -F 'NAME:` + newHash + `:' /etc/shadow`,
		[]string{`useradd -p '` + newHash + `' NAME`, `useradd -p '$5$old$' NAME`, `useradd -p '$5$own$' NAME`, "true"}},
	{`user("NAME", state = "absent")`, `! id NAME`,
		[]string{"true", "useradd -c old NAME", "useradd -c own NAME"}},
	{`authorized_keys("NAME", keys = ["` + firstKey + `"], exclusive = True)`, `test "$(cat .ssh/authorized_keys)" = '` + firstKey + `'`,
		[]string{keysAre(firstKey), keysAre(""), keysAre(secondKey)}},
}

func keysAre(key string) string {
	return "useradd -d /srv/NAME NAME; mkdir .ssh; echo '" + key + "' >.ssh/authorized_keys"
}

func inFolder(name, script string) string {
	return strings.ReplaceAll("cd /srv/NAME; "+script+"\n", "NAME", name)
}

func (s subject) enter(name string, state int) string {
	const empty = "! grep -q ^NAME: /etc/passwd || userdel NAME; rm -rf /srv/NAME; mkdir /srv/NAME; "
	return strings.ReplaceAll(empty, "NAME", name) + inFolder(name, s.states[state])
}

// A round is a random site, with scripts for the node before and after its plan.
type round struct {
	site, setup, drift, converged string
	// moved names the subjects that drift to a state which the plan did not see, and which does not match.
	moved []string
}

func newRound(random *rand.Rand, number int, conflicts bool) round {
	var r round
	picked := random.Perm(len(subjects))[:4+random.IntN(4)]
	victim := random.IntN(len(picked))
	for i, n := range picked {
		s, name := subjects[n], fmt.Sprintf("r%ds%d", number, i)
		r.site += strings.ReplaceAll(s.declaration, "NAME", name) + "\n"
		r.converged += inFolder(name, "{ "+s.converged+"; } || { echo NAME differs; exit 1; }")
		before := random.IntN(len(s.states))
		r.setup += s.enter(name, before)
		switch {
		case conflicts && i == victim:
			after := before
			for after == before || after == 0 {
				after = random.IntN(len(s.states))
			}
			r.drift, r.moved = r.drift+s.enter(name, after), append(r.moved, name)
		case before != 0 && random.IntN(3) == 0: // Someone makes the planned change.
			r.drift += s.enter(name, 0)
		}
	}
	return r
}

func TestAPlanBindsRandomSitesAgainstRandomDrift(t *testing.T) {
	t.Parallel()
	seed, _ := strconv.ParseUint(os.Getenv("SUIL_TEST_SEED"), 10, 64)
	random := rand.New(rand.NewPCG(seed, 1))
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	s := declaring(t, l, "pass", h)
	const snapshot = `find /srv /etc/passwd /etc/shadow /var/lib/dpkg/status -printf '%p %y %m %U %s %C@ %l\n' | sort`

	const rounds = 16
	for number := range rounds {
		r := newRound(random, number, number%4 != 3)
		if number < 4 { // The fourth round installs it.
			r.site = "package(\"tree\")\n" + r.site
		}
		t.Logf("round %d:\n%s-- setup\n%s-- drift\n%s", number, r.site, r.setup, r.drift)
		redeclare(t, s, r.site)
		h.Run(t, r.setup)
		if plan := s.Suilctl(t, "plan").Want(t, 0); strings.Contains(plan.Stdout, "known after apply") {
			t.Errorf("the plan could have said more:\n%s", plan.Stdout)
		}
		before := h.Run(t, r.drift+snapshot)
		result := s.Suilctl(t, "apply", "--plan", "latest")
		if r.moved == nil {
			result.Want(t, 0)
			h.Run(t, r.converged)
			continue
		}
		result.Want(t, 1, "approved plan")
		if !slices.ContainsFunc(r.moved, func(name string) bool { return strings.Contains(result.Stdout, name) }) {
			t.Errorf("the failure names none of %v:\n%s", r.moved, result.Stdout)
		}
		if number == 0 {
			s.Suilctl(t, "runs", "resume", "latest", "--yes").Want(t, 1, "approved plan")
		}
		wantOutput(t, h, snapshot, before)
	}
}

func TestAPlanBindsSideEffectsAndIgnoresBystanders(t *testing.T) {
	t.Parallel()
	h, s := startAptHost(t)
	h.Run(t, `mkdeb t-lib 1; mkdeb t-lib 2; mkdeb t-app 1 'Depends: t-lib (>= 2)'; mkdeb t-rival 1 'Conflicts: t-app'
		dpkg -i /srv/debs/t-lib-2-all.deb; apt-get update -qq; useradd leaver; mkdir -p /var/spool/cron/crontabs`)
	refused := func(site string, planExit int, drift, why string) {
		t.Helper()
		redeclare(t, s, `file("/srv/first", content = "x")`+"\n"+site)
		s.Suilctl(t, "plan").Want(t, planExit)
		h.Run(t, drift)
		s.Suilctl(t, "apply", "--plan", "latest").Want(t, 1, why)
		h.Run(t, "test ! -e /srv/first")
	}
	refused(`user("leaver", state = "absent")`, 0, "echo '@daily true' >/var/spool/cron/crontabs/leaver", "user[leaver] now needs")
	refused(`package("t-app")`, 0, "dpkg -i /srv/debs/t-lib-1-all.deb", "would now also upgrade t-lib")

	redeclare(t, s, `package("t-app")
user("new", uid = 7001)
group("team")
mount("/srv/m", source = "tmpfs", type = "tmpfs")`)
	s.Suilctl(t, "plan").Want(t, 0, "also upgrades t-lib 1 -> 2")
	h.Run(t, "useradd -r bystander; groupadd others; echo '# comment' >>/etc/fstab")
	s.Suilctl(t, "apply", "--plan", "latest").Want(t, 0)
	h.Run(t, "id new && getent group team && mountpoint /srv/m && grep -x '# comment' /etc/fstab")

	refused(`package("t-rival")`, 1, "true", "would also remove t-app")
	refused(`package("t-lib", state = "absent")`, 1, "true", "would also remove t-app")
}

func TestProbesAndChecksTellTheTruthOfANode(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	s := declaring(t, l, "pass", h)
	s.Write(t, "data/roles/app.yaml", "modules: [app, files]\nfiles: {files: {/srv/motd: {content: hello}}}\n")
	s.Write(t, "modules/app/main.star", `
def collect(config, node):
    return {"tree": probe.package("tree"), "rhosts": probe.glob("/home/*/.rhosts")}

def resources(config, node):
    check("healthy", run = "test ! -e /run/sick", timeout = "1s")
    package("tree")
    file("/srv/version", content = node.collected.tree or "")
    for path in node.collected.rhosts:
        file(path, state = "absent")
`)
	wantState := func(state string) {
		t.Helper()
		s.Suilctl(t, "status").Want(t, 0, fmt.Sprintf("%-9s 1", state))
	}
	applyExits(t, s, exitChanged)
	wantOutput(t, h, "cat /srv/version", h.Run(t, "dpkg-query -Wf '${Version}' tree"))

	h.Run(t, "echo + >/home/admin/.rhosts")
	s.Suilctl(t, "plan").Want(t, 0)
	wantState("drifted")
	s.Suilctl(t, "apply", "--plan", "latest").Want(t, 0)
	s.Suilctl(t, "drift").Want(t, 0, ".rhosts")

	h.Run(t, "echo edited >/srv/motd")
	s.Suilctl(t, "plan", "--module", "files").Want(t, 0)
	wantState("drifted")
	s.Suilctl(t, "apply", "--module", "files", "--yes").Want(t, 0)
	wantState("converged")

	h.Run(t, "touch /run/sick")
	s.Suilctl(t, "plan").Want(t, 1, "check[healthy]")
	wantState("failed")
}
