package site

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

const (
	classifierTimeout  = 30 * time.Second // for each call
	classifierParallel = 8
	classifierStderr   = 500 // how many of its last bytes an error quotes
)

// Classify asks a program for more nodes, and returns snap with its answers
// added as files. The program is called with --list, and then with each name.
// Its environment lacks Suil's own credentials, and the withheld variables.
func Classify(ctx context.Context, snap *snapshot.Snapshot, program string, withheld ...string) (*snapshot.Snapshot, error) {
	return classifier{program, classifierTimeout, withheld}.classify(ctx, snap)
}

type classifier struct {
	program  string
	timeout  time.Duration
	withheld []string
}

func (c classifier) classify(ctx context.Context, snap *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	names, err := c.list(ctx)
	if err != nil {
		return nil, err
	}
	answers := make([][]byte, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(classifierParallel)
	for i, name := range names {
		group.Go(func() (err error) {
			answers[i], err = c.answer(ctx, name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	files := make(map[string]string, len(names))
	for i, name := range names {
		files[path.Join(snapshot.ClassifierDir, name+".yaml")] = string(answers[i])
	}
	return snap.With(files)
}

// answer returns what the program says of a node. Silence is more likely a failure than an
// answer, and would strip the node of all that the program gave it before.
func (c classifier) answer(ctx context.Context, name string) ([]byte, error) {
	out, err := c.call(ctx, name)
	if err != nil {
		return nil, err
	}
	// A mistake of syntax is reported when the answer is read as a file.
	if parsed, err := yamltree.Parse(name, out); err == nil && parsed.IsNull() {
		return nil, problem.Errorf(problem.Pos{}, "classifier %s %s: it printed nothing about the node", c.program, name).
			Hint("if there is nothing to say, print {}")
	}
	return out, nil
}

// list returns the names that the program prints, as lines or as a YAML or JSON list.
func (c classifier) list(ctx context.Context) ([]string, error) {
	out, err := c.call(ctx, "--list")
	if err != nil {
		return nil, err
	}
	listed, err := yamltree.Parse(c.program+" --list", out)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, item := range listed.AsList() {
		text, err := item.AsText()
		if err != nil {
			return nil, err
		}
		for name := range strings.FieldsSeq(text) {
			if !IsNodeName(name) {
				return nil, problem.Errorf(problem.Pos{}, "classifier %s --list: %.60q cannot name a node", c.program, name)
			}
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (c classifier) call(ctx context.Context, arg string) ([]byte, error) {
	call, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	call, cancel := context.WithTimeoutCause(call, c.timeout, fmt.Errorf("no answer within %s", c.timeout))
	defer cancel()

	stdout, stderr := &cappedBuffer{overflow: stop}, &cappedBuffer{overflow: stop}
	cmd := exec.CommandContext(call, c.program, arg)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), c.withholds)
	// A script's children must end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second

	err := cmd.Run()
	if err = cmp.Or(context.Cause(call), err); err == nil {
		return stdout.data, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if said := bytes.TrimSpace(stderr.data); len(said) > 0 {
		err = fmt.Errorf("%w: %q", err, said[max(0, len(said)-classifierStderr):])
	}
	return nil, problem.Errorf(problem.Pos{}, "classifier %s %s: %w", c.program, arg, err)
}

// withholds reports whether a NAME=value of the environment holds a credential, or leads to one.
func (c classifier) withholds(setting string) bool {
	name, _, _ := strings.Cut(setting, "=")
	startsName := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	own := []string{"SUIL_AGE_KEY", "SUIL_SSH_PASSWORD", "SUIL_SUDO_PASSWORD", "SUIL_TOKEN", "SUIL_WEBHOOK", "SUIL_STORE", "SUIL_TLS_KEY", "SUIL_CREDENTIALS"}
	return slices.ContainsFunc(own, startsName) || slices.Contains(c.withheld, name)
}

// cappedBuffer refuses more bytes than a data file may have.
type cappedBuffer struct {
	data     []byte
	overflow func(error)
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > yamltree.MaxFileSize {
		err := fmt.Errorf("it printed more than %d MiB", yamltree.MaxFileSize>>20)
		b.overflow(err)
		return 0, err
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// fromPuppet turns the answer of a Puppet external node classifier into a node's
// file: classes are modules, parameters are vars, and the environment is a
// label. Any other answer is a node's file already.
func fromPuppet(answer *yamltree.Value) *yamltree.Value {
	var entries []yamltree.Entry
	for _, e := range answer.Fields() {
		switch e.Key {
		case "classes":
			entries = append(entries, fromClasses(e)...)
		case "parameters":
			entries = append(entries, yamltree.Entry{Key: keyVars, Pos: e.Pos, Value: e.Value})
		case "environment":
			entries = append(entries, yamltree.Entry{Key: keyLabels, Pos: e.Pos, Value: yamltree.NewMap(e.Pos, []yamltree.Entry{e})})
		default:
			return answer
		}
	}
	return yamltree.NewMap(answer.Pos, entries)
}

// fromClasses takes a list of classes, or a map of them to their parameters.
func fromClasses(classes yamltree.Entry) []yamltree.Entry {
	if !classes.Value.Is(yamltree.Map) {
		return []yamltree.Entry{{Key: keyModules, Pos: classes.Pos, Value: classes.Value}}
	}
	var names []*yamltree.Value
	var entries []yamltree.Entry
	for _, class := range classes.Value.Entries {
		names = append(names, yamltree.NewText(class.Pos, class.Key))
		if !class.Value.IsNull() {
			entries = append(entries, class)
		}
	}
	return append(entries, yamltree.Entry{Key: keyModules, Pos: classes.Pos, Value: yamltree.NewList(classes.Pos, names)})
}
