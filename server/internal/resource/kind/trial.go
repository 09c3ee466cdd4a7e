package kind

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

//go:embed trial.sh
var trialScript string

const (
	// trialBegins is the line that a trial prints once its changes are in place.
	trialBegins = "suil-trial\n"
	// maxTried is the most content that one trial puts in place.
	maxTried     = 1 << 20
	trialTimeout = time.Minute
	// statusCannotRun is the shell's exit status for a program that it may not run.
	statusCannotRun = 126
)

// Trial is a validator or a check that a plan runs ahead of its turn. It sees the
// changes to paths that it needs in a private copy, so the node stays as it is.
type Trial struct {
	Command *executorv1.Command
	// Candidate, if set, is the content that "%s" in the command stands for.
	Candidate *executorv1.ChangePath
	// Reads has the only paths on which the verdict depends. It is nil if they are not known.
	Reads []string
}

// Trials returns the validators of a diff's single files, or its check if that says what it reads.
func (d *Diff) Trials() (trials []Trial) {
	for _, op := range d.Operations {
		if change := op.GetChangePath(); change.GetFile().GetValidator() != nil {
			trials = append(trials, Trial{Command: change.GetFile().GetValidator(), Candidate: change, Reads: d.Set.Reads})
		} else if check := op.GetCheck().GetCommand(); check != nil && d.Set.Reads != nil {
			trials = append(trials, Trial{Command: check, Reads: d.Set.Reads})
		}
	}
	return trials
}

// Trial returns the validator of a set.
func (s Set) Trial() Trial {
	return Trial{Command: &executorv1.Command{Argv: s.SetValidator}, Reads: s.Reads}
}

// CanShow reports whether the trial can be shown all that a change does.
func (t Trial) CanShow(c Change) bool {
	return t.Command.GetUser() == "" && len(c.Diff.Operations) > 0 && !slices.ContainsFunc(c.Diff.Operations, func(op *executorv1.Operation) bool {
		return !canCopy(op.GetChangePath())
	})
}

func canCopy(change *executorv1.ChangePath) bool {
	file, set := change.GetFile(), change.GetMetadata()
	return path.IsAbs(change.GetPath()) && change.GetSymlink() == "" && !file.GetStreamed() && !isBinary(string(file.GetData())) &&
		set.GetUid() != unassigned && set.GetGid() != unassigned
}

// Probe returns the question that runs the trial after some changes, or nil if it cannot be run.
func (t Trial) Probe(after []Change) *executorv1.Probe {
	if len(after) == 0 && t.Candidate == nil {
		timeout := cmp.Or(t.Command.GetTimeoutNanoseconds(), int64(trialTimeout))
		return CommandProbe(&executorv1.Command{Argv: t.Command.GetArgv(), User: t.Command.GetUser(), TimeoutNanoseconds: timeout})
	}
	script := new(strings.Builder)
	script.WriteString(trialScript)
	for _, c := range after {
		if !t.CanShow(c) {
			return nil
		}
		for _, op := range c.Diff.Operations {
			if writeChange(script, op.GetChangePath(), path.Base(op.GetChangePath().GetPath())); script.Len() > maxTried {
				return nil
			}
		}
	}
	argv := slices.Clone(t.Command.GetArgv())
	if t.Candidate != nil {
		// As in an apply, it lies beside the file that it is to replace, and has its extension.
		name := ".suil-trial" + path.Ext(t.Candidate.GetPath())
		if writeChange(script, t.Candidate, name); !canCopy(t.Candidate) || script.Len() > maxTried {
			return nil
		}
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], "%s", path.Join(path.Dir(t.Candidate.GetPath()), name))
		}
	}
	if Argv(argv).isScript() { // It may hold a secret, so it must not become an argument.
		argv = []string{"eval", argv[2]}
	} else {
		argv = append([]string{"exec"}, argv...)
	}
	fmt.Fprintf(script, "cd /; set +e; printf %s\n(%s) </dev/null 2>&1\n", quoted(trialBegins), quoted(argv...))
	return CommandProbe(&executorv1.Command{
		Argv: []string{"unshare", "--mount", "--propagation", "private", "/bin/sh"}, Stdin: []byte(script.String()), TimeoutNanoseconds: int64(trialTimeout),
	})
}

// writeChange adds the calls of trial.sh that make a change, to a name in the change's folder.
func writeChange(script *strings.Builder, change *executorv1.ChangePath, name string) {
	own, target := quoted("./"+path.Base(change.GetPath())), quoted("./"+name)
	fmt.Fprintln(script, "enter", quoted(path.Dir(change.GetPath())))
	switch {
	case change.GetAbsent():
		fmt.Fprintln(script, "rm -rf", target)
		return
	case change.GetDirectory():
		fmt.Fprintf(script, "rm -f %s; mkdir -m 755 %[1]s\n", target)
	case change.GetFile() != nil:
		fmt.Fprintln(script, "put", own, target, quoted(string(change.GetFile().GetData())))
	}
	if set := change.GetMetadata(); set != nil {
		fmt.Fprintf(script, "[ ! -L %s ] || exit\n", target)
		if set.Uid != nil {
			fmt.Fprintf(script, "chown %d %s\n", set.GetUid(), target)
		}
		if set.Gid != nil {
			fmt.Fprintf(script, "chgrp %d %s\n", set.GetGid(), target)
		}
		if set.Mode != nil {
			fmt.Fprintln(script, "chmod", Mode(set.GetMode()), target)
		}
	}
}

// quoted returns words as sh reads them.
func quoted(words ...string) string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(all, " ")
}

// Passed reports whether a trial was set up, and then succeeded.
func (Trial) Passed(asked *executorv1.Probe, answer *executorv1.Observation) bool {
	state := answer.GetCommand()
	begun := asked.GetCommand().GetStdin() == nil || strings.HasPrefix(string(state.GetStdout()), trialBegins)
	return state != nil && begun && state.GetMissing() == "" && state.GetStatus() == 0
}

// Verdict returns what a trial printed, and why it failed. A trial that could not be set up does not fail.
// lacking says that one of the paths that it reads does not exist.
func (t Trial) Verdict(asked *executorv1.Probe, answer *executorv1.Observation, lacking bool) (output string, err error) {
	state := answer.GetCommand()
	output = string(state.GetStdout()) + string(state.GetStderr())
	if asked.GetCommand().GetStdin() != nil {
		var begun bool
		if output, begun = strings.CutPrefix(output, trialBegins); !begun {
			return "", nil
		}
	}
	switch status := state.GetStatus(); {
	case state.GetMissing() != "":
		output, err, lacking = state.GetMissing()+"\n", missing("it cannot start"), true
	case status == statusNotFound, status == statusCannotRun:
		err, lacking = missing("exit status %d", status), true
	case status != 0:
		err = fmt.Errorf("exit status %d", status)
	default:
		return output, nil
	}
	return output, mendedBy(err, func(c Change) bool {
		if t.Reads == nil || c.Touches(t.Reads) || replacesPackage(c) || c.ID.Kind == "user" && isAbsent(c.Resource) {
			return true
		}
		isProgram := func(p string) bool { return strings.Contains(strings.Join(t.Command.GetArgv(), " "), path.Base(p)) }
		return lacking && (bringsAccount(t.Command.GetUser())(c) || c.touches(isProgram))
	})
}
