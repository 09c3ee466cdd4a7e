package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"suil.dev/suil/internal/testkit/testbin"
)

// The holders of tokens. The console is the visitor's, who can so approve what Alice plans.
const (
	admin    = "admin"
	pipeline = "pipeline:shop"
	alice    = "alice"
	bob      = "bob"
	visitor  = "you"
)

// command prepares a program in the site's folder. None of the user's own settings, saved logins or keys has any part in it.
func (d *demo) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = d.path("site")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir, "TMPDIR=" + d.dir, "SUIL_SSH_CONFIG=none", "GIT_CONFIG_NOSYSTEM=1"}
	// Ctrl-C reaches only the demo, which ends the others in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (d *demo) login(who string) []string {
	return []string{"SUIL_SERVER=" + d.address, "SUIL_CA=" + d.path("state/ca.pem"), "SUIL_TOKEN=" + d.tokens[who]}
}

func (d *demo) suilctlCommand(ctx context.Context, who string, args ...string) *exec.Cmd {
	cmd := d.command(ctx, filepath.Join(d.bin, testbin.Suilctl), args...)
	cmd.Env = append(cmd.Env, d.login(who)...)
	return cmd
}

// suilctl runs a command as somebody. Its error has all that the command printed.
func (d *demo) suilctl(ctx context.Context, who string, args ...string) error {
	_, err := output(d.suilctlCommand(ctx, who, args...))
	return err
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// start starts a program that runs until the demo closes.
func (d *demo) start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	d.programs = append(d.programs, cmd)
	return nil
}

func (d *demo) startServer(ctx context.Context) error {
	log, err := os.Create(d.path("suild.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	suild := d.command(context.WithoutCancel(ctx), filepath.Join(d.bin, testbin.Suild), "--state", d.path("state"),
		"--credentials", d.path("keys"), "--policy", d.path("policy.yaml"), "--listen", "127.0.0.1:0")
	suild.Stderr = log
	if err := d.start(suild); err != nil {
		return err
	}
	if d.address, err = awaitAddress(ctx, log.Name()); err != nil {
		return err
	}
	first, err := os.ReadFile(d.path("state/admin.token"))
	if err != nil {
		return err
	}
	d.tokens = map[string]string{admin: strings.TrimSpace(string(first))}
	for who, role := range map[string]string{pipeline: "publisher", alice: "operator", bob: "operator", visitor: "operator"} {
		if d.tokens[who], err = output(d.suilctlCommand(ctx, admin, "token", "create", who, "--role", role)); err != nil {
			return err
		}
	}
	return d.write("env", fmt.Sprintf("export %s PATH=%q:\"$PATH\"\n", strings.Join(d.login(visitor), " "), d.bin))
}

// awaitAddress reads in suild's log where it listens.
func awaitAddress(ctx context.Context, log string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	listening := regexp.MustCompile(`address=(127\.0\.0\.1:\d+)\s`)
	for {
		logged, err := os.ReadFile(log)
		if err != nil {
			return "", err
		}
		if match := listening.FindSubmatch(logged); match != nil {
			return string(match[1]), nil
		}
		if !sleep(ctx, 20*time.Millisecond) {
			return "", fmt.Errorf("suild did not start:\n%s", logged)
		}
	}
}

// startConsole starts suilctl ui, which prints its link.
func (d *demo) startConsole() error {
	ui := d.suilctlCommand(context.Background(), visitor, "ui")
	ui.Stdout, ui.Stderr = os.Stdout, os.Stderr
	return d.start(ui)
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
