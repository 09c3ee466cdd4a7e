package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

const (
	fullDisk = "Starting release 1.1\nwrite /var/cache/shop/index: no space left on device\n"
	lostMail = "queue mail: 1204 jobs are waiting, and no consumer has answered for 90 s\n"
)

// makeHistory takes the fleet through three releases, and leaves the last waiting for approval.
func (d *demo) makeHistory(ctx context.Context) error {
	for _, chapter := range []struct {
		caption string
		play    func(context.Context) error
	}{
		{"Release 1.0 goes to staging, and then to production.", d.firstRelease},
		{"Release 1.1 fails on " + drainedNode + ", which stays drained.", d.secondRelease},
		{"Release 1.2 waits for your approval. One host is not like the others.", d.thirdRelease},
		{pausedNode + " is paused, " + failingNode + " falls sick, and " + silentNode + " goes silent.", d.mishaps},
	} {
		fmt.Println(chapter.caption)
		if err := chapter.play(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) firstRelease(ctx context.Context) error {
	plan, err := d.release(ctx, "Open the shop")
	if err != nil {
		return err
	}
	if err := d.suilctl(ctx, bob, "approve", plan, "--comment", "Staging looks good"); err != nil {
		return err
	}
	return d.suilctl(ctx, alice, "apply", "--plan", plan)
}

func (d *demo) secondRelease(ctx context.Context) error {
	if err := errors.Join(d.edit("site/data/roles/web.yaml", `"1.0"`, `"1.1"`), d.write(drainedNode+"/app/broken", fullDisk)); err != nil {
		return err
	}
	plan, err := d.release(ctx, "Release 1.1")
	if err != nil {
		return err
	}
	if err := d.suilctl(ctx, bob, "approve", plan); err != nil {
		return err
	}
	err = d.suilctl(ctx, alice, "apply", "--plan", plan)
	if err == nil || !strings.Contains(err.Error(), "no space left") {
		return errors.Join(errors.New("the rollout did not fail on "+drainedNode), err)
	}
	return nil
}

func (d *demo) thirdRelease(ctx context.Context) error {
	if err := errors.Join(
		d.edit("site/data/roles/web.yaml", `"1.1", workers: 4`, `"1.2", workers: 8, open_files: 8192, legacy_checkout: no`),
		d.edit("site/data/roles/db.yaml", "]\n", "]\n\ndatabase: {max_connections: 200}\n"),
		d.write(oddNode+"/app/limits.conf", "# Raised by hand during the sale. Do not lower!\nopen_files = 65536\n"),
	); err != nil {
		return err
	}
	_, err := d.release(ctx, "Release 1.2, with more workers")
	return err
}

func (d *demo) mishaps(ctx context.Context) error {
	err := errors.Join(
		d.suilctl(ctx, bob, "pause", pausedNode, "--for", "8h", "--reason", "restoring last night's backup"),
		d.write(failingNode+"/app/sick", lostMail),
		d.edit(auditedNode+"/etc/sshd_config", "PermitRootLogin no", "PermitRootLogin yes"),
		d.nodes[silentNode].Close(),
		os.Remove(d.path(drainedNode, "app/broken")), // The visitor's apply returns it to service.
	)
	// From now on a restart takes long enough to be watched.
	for name := range d.nodes {
		if strings.Contains(name, "web") {
			err = errors.Join(err, d.write(name+"/app/slow", ""))
		}
	}
	return err
}

// keepBusy makes drift for the schedule to repair, and now and then a run to watch.
func (d *demo) keepBusy(ctx context.Context) error {
	for round := 0; ; round++ {
		if err := errors.Join(
			d.edit(driftingNode+"/etc/sshd_config", "MaxAuthTries 3", "MaxAuthTries 10"),
			os.Chmod(d.path(driftingNode, "etc/audit.rules"), []os.FileMode{0o666, 0o644}[round%2]),
		); err != nil {
			return err
		}
		if round%3 == 1 {
			// The visitor may cancel this run, or pause its nodes, and the demo goes on.
			_ = d.suilctl(ctx, bob, "task", "run", "app.restart", "--label", "env=staging", "--yes")
		}
		if !sleep(ctx, 40*time.Second) {
			return nil
		}
	}
}

var waitingPlan = regexp.MustCompile(`plan (\w+) waits for approval`)

// release pushes the site and applies it to staging. It returns the plan for production, which waits for approval.
func (d *demo) release(ctx context.Context, subject string) (plan string, _ error) {
	if err := d.commit(ctx, subject); err != nil {
		return "", err
	}
	if err := d.suilctl(ctx, pipeline, "push"); err != nil {
		return "", err
	}
	if err := d.suilctl(ctx, alice, "apply", "--environment", "staging", "--yes"); err != nil {
		return "", err
	}
	refusal := d.suilctl(ctx, alice, "promote", "production", "--yes")
	match := waitingPlan.FindStringSubmatch(fmt.Sprint(refusal))
	if match == nil {
		return "", errors.Join(errors.New("no plan waits for approval"), refusal)
	}
	return match[1], nil
}

// commit gives the site's next revision a commit, if Git is installed.
func (d *demo) commit(ctx context.Context, subject string) error {
	if git, _ := exec.LookPath("git"); git == "" {
		return nil
	}
	for _, args := range [][]string{
		{"init", "-q"},
		{"add", "."},
		{"-c", "user.name=Alice", "-c", "user.email=alice@example.com", "commit", "-qm", subject},
	} {
		if _, err := output(d.command(ctx, "git", args...)); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) edit(path, old, replacement string) error {
	content, err := os.ReadFile(d.path(path))
	if err != nil {
		return err
	}
	return d.write(path, strings.Replace(string(content), old, replacement, 1))
}
