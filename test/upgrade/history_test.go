package upgrade_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// finalInterval is the schedule that a store is left with.
const finalInterval = 30 * time.Second

// history fills an empty store with as many kinds of record as it can.
type history struct {
	*server
	site     string
	keyedRun string
}

// run is the part of a run that the recorder reads.
type run struct {
	ID          string
	StartedAt   time.Time `json:"started_at"`
	Expired     bool
	TriggeredBy string `json:"triggered_by"`
}

func makeHistory(s *server) *history {
	h := &history{server: s, site: s.TempDir()}
	check(h.T, os.CopyFS(h.site, os.DirFS("testdata/site")))
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	h.env = append(h.env, "SUIL_WEBHOOK="+receiver.URL, "SUIL_WEBHOOK_SECRET=whsec_"+base64.StdEncoding.EncodeToString([]byte(rand.Text()+rand.Text())))

	// The first revision comes from a folder, and the others are pushed.
	h.configure(1)
	h.start("--site", h.site)
	h.suilctl(0, "facts")
	h.suilctl(0, "plan", "web1")
	h.stop(syscall.SIGTERM)
	expireBefore := time.Now()
	time.Sleep(10 * time.Second)

	h.start()
	h.rollOut()
	h.failAutomatically()
	h.keepSchedule()
	h.administer()

	// A scheduled run is compared with the one before it when it is a minute old, by
	// the sweep of the next start. By then the scheduled nodes are stale, too, and
	// stay so. Were either left for later, the answers would change with the date.
	time.Sleep(65 * time.Second)
	h.stop(syscall.SIGTERM)
	h.start("--retention", time.Since(expireBefore).String())
	await(h.T, "the first plan has expired", func() bool {
		return slices.ContainsFunc(list[run](h.server, "runs", "list", "--limit", "0"), func(r run) bool { return r.Expired })
	})
	h.stop(syscall.SIGTERM)

	h.start()
	h.leaveAppointments()
	h.suilctl(0, "token", "revoke", "admin", "--force") // So the next start makes another.
	h.stop(syscall.SIGTERM)
	return h
}

// rollOut leaves web1 held at version 1, db1 and cache1 at version 2, and web2 owing a restart.
func (h *history) rollOut() {
	h.suilctl(0, "exec", "cache1", "--yes", "--shell", "--", "cd "+stageDir+" && mkdir -p nodes/cache1 && echo mine >nodes/cache1/motd") // It becomes an original.
	h.suilctl(0, "plan")
	h.suilctl(0, "apply", "--plan", "latest", "--waves", "1,100%")

	// Nothing listens at this address, and no later revision has the node.
	gone := filepath.Join(h.site, "data/nodes/gone1.yaml")
	write(h.T, gone, "role: web\ndeployment: {ssh_host: 127.78.45.5}\n")
	h.push(2)
	h.suilctl(1, "apply", "gone1", "--yes")
	h.suilctl(1, "runs", "resume", "--yes")
	check(h.T, os.Remove(gone))

	h.suilctl(0, keyedApply...)
	h.keyedRun = h.latest()
	write(h.T, onNode("web2", "broken"), "")
	h.suilctl(1, "apply", "web2", "cache1", "--yes", "--order", "role=web", "--waves", "1", "--max-failures", "0")
	h.suilctl(0, "apply", "cache1", "--yes", "--module", "app")
	h.suilctl(0, "apply", "cache1", "--yes")
}

// failAutomatically leaves web2 as the node that failed an automatic rollout. The others stay out of it.
func (h *history) failAutomatically() {
	others := []string{"web1", "db1", "cache1"}
	for _, node := range others {
		h.schedule(node, "{mode: audit}")
	}
	h.extend("data/common.yaml", "rollout: {auto: yes}")
	h.push(2)
	await(h.T, "the automatic rollout starts", func() bool {
		return list[run](h.server, "runs", "list")[0].TriggeredBy == "event:revision"
	})
	wantText(h.server, "the automatic rollout", h.try("runs", "watch", h.latest()).stdout, "web2: failed")

	h.extend("data/common.yaml", "")
	for _, node := range others {
		h.schedule(node, "")
	}
}

// keepSchedule leaves quiet runs, drift that was repaired on web1, and drift that was found on db1.
func (h *history) keepSchedule() {
	h.schedule("db1", "{interval: 3s, mode: audit}")
	h.schedule("web1", "{interval: 3s}")
	h.push(2)
	h.awaitScheduled(time.Time{}, "web1", 3, "unchanged")
	for _, node := range []string{"web1", "db1"} {
		check(h.T, os.Remove(onNode(node, "motd")))
	}
	h.awaitScheduled(time.Time{}, "web1", 1, "changed")
	h.awaitScheduled(time.Time{}, "db1", 1, "noop")
	h.awaitScheduled(time.Now(), "web1", 2, "unchanged")
	h.schedule("db1", "")
	h.schedule("web1", "")
	h.push(2)
}

// administer leaves pauses, tokens, imported reports and a forgotten machine.
func (h *history) administer() {
	h.suilctl(0, "pause", "db1", "cache1", "--for", forever, "--reason", "restoring a backup")
	h.suilctl(0, "pause", "db1", "--for", forever, "--reason", "replacing a disk")
	h.suilctl(0, "unpause", "cache1")
	h.try("apply", "db1", "--yes")

	h.suilctl(0, "token", "create", "alice", "--role", "operator")
	h.suilctl(0, "token", "create", "pipeline:reports", "--role", "reporter", "--expires", forever)
	h.suilctl(0, "token", "create", "bob", "--role", "viewer")
	h.suilctl(0, "token", "revoke", "bob")
	h.suilctl(0, "token", "create", "bob", "--role", "planner")

	reports := must(filepath.Abs("testdata/reports"))(h.T)
	h.suilctl(0, "import", "--tool", "cfengine", "--node", "mail1", filepath.Join(reports, "cfengine.log"))
	h.suilctl(0, "import", "--tool", "ansible", "--real", "--revision", "v1", filepath.Join(reports, "ansible.json"))
	h.suilctl(0, "forget", "retired1")
	h.configure(4)
	h.suilctl(0, "push", "--site", h.site, "--draft")
}

// leaveAppointments makes version 3 current, with runs that are due as soon as the store is next opened.
func (h *history) leaveAppointments() {
	for _, node := range []string{"web1", "db1"} {
		h.schedule(node, fmt.Sprintf("{interval: %s, splay: 0s}", finalInterval))
	}
	// Just after a slot, there is time to stop before the next.
	time.Sleep(time.Until(time.Now().Truncate(finalInterval).Add(finalInterval)))
	h.push(3)
	time.Sleep(3 * time.Second) // No call shows when the schedule has taken up a revision.
}

func (h *history) configure(version int) {
	h.extend("data/modules/app.yaml", fmt.Sprint("  version: ", version))
}

func (h *history) schedule(node, settings string) {
	if settings != "" {
		settings = "schedule: " + settings
	}
	h.extend("data/nodes/"+node+".yaml", settings)
}

// extend makes a file of the site what it is in testdata, and one more line.
func (h *history) extend(path, line string) {
	original := must(os.ReadFile(filepath.Join("testdata/site", path)))(h.T)
	write(h.T, filepath.Join(h.site, path), string(original)+line+"\n")
}

// push commits the site, so that the revision records a checkout.
func (h *history) push(version int) {
	h.configure(version)
	commit := exec.Command("sh", "-ec", `git init -q; git add .
		git -c user.name=fixture -c user.email=fixture@localhost commit -q --allow-empty -m "Version $0"`, fmt.Sprint(version))
	commit.Dir, commit.Env = h.site, h.env
	mustRun(h.T, commit)
	h.suilctl(0, "push", "--site", h.site)
}

func (h *history) latest() string { return list[run](h.server, "runs", "list")[0].ID }
