package command

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
)

// targetFlags pick nodes, together with a command's arguments.
type targetFlags struct {
	roles  []string
	groups []string
	labels map[string]string
}

func (a *app) addTargets(cmd *cobra.Command) *targetFlags {
	t := &targetFlags{labels: map[string]string{}}
	addNames(cmd.Flags(), &t.roles, "role", "only nodes that have one of these `roles`")
	addNames(cmd.Flags(), &t.groups, "group", "only nodes that are in one of these `groups`")
	cmd.Flags().Func("label", "only nodes that carry this `key=value`; may be repeated", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return errors.New("write it as key=value")
		}
		if earlier, ok := t.labels[key]; ok && earlier != value {
			return fmt.Errorf("no node can also have %s=%s", key, earlier)
		}
		t.labels[key] = value
		return nil
	})
	cmd.ValidArgsFunction = a.complete(a.nodeNames)
	return t
}

func (t *targetFlags) selector(nodes []string) *suilv1.Selector {
	return &suilv1.Selector{Nodes: nodes, Roles: t.roles, Groups: t.groups, Labels: t.labels}
}

// narrows reports whether any of the flags was given.
func (t *targetFlags) narrows() bool { return len(t.roles)+len(t.groups)+len(t.labels) > 0 }

func addAll(cmd *cobra.Command, usage string) *bool { return cmd.Flags().Bool("all", false, usage) }

// checkAll keeps a forgotten target from meaning the whole fleet.
func checkAll(selector *suilv1.Selector, all bool) error {
	switch narrows := proto.Size(selector) > 0; {
	case narrows && all:
		return fault.Invalid.Errorf("--all and a target exclude each other")
	case !narrows && !all:
		return fault.Invalid.Errorf("no target is given").Hint("name some nodes, narrow them by --role, --group or --label, or give --all")
	}
	return nil
}

// addNames declares a flag that narrows a command to some names. It refuses an
// empty one: --role "$UNSET" must not mean every node.
func addNames(flags *pflag.FlagSet, names *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		given := strings.Split(text, ",")
		if slices.Contains(given, "") {
			return errors.New("a name is empty")
		}
		*names = append(*names, given...)
		return nil
	})
}

// addText declares a flag for one name, path or reason. It refuses an empty one,
// as addNames does, and a second one, which would silently replace the first.
func addText(flags *pflag.FlagSet, value *string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		if text == "" {
			return errors.New("it is empty")
		}
		if flags.Changed(name) && text != *value {
			return fmt.Errorf("it takes one value, and already has %q", *value)
		}
		*value = text
		return nil
	})
}

func addRevision(flags *pflag.FlagSet) *string {
	revision := new(string)
	addText(flags, revision, "revision", "use this stored `revision` in place of the current one")
	return revision
}

const defaultLimit = 20

// limit is the value of --limit: the largest number of items to list.
type limit int

func addLimit(flags *pflag.FlagSet, most limit) *limit {
	flags.VarP(&most, "limit", "n", "list at most this `many`; 0 lists all")
	return &most
}

func (l *limit) String() string { return strconv.Itoa(int(*l)) }
func (*limit) Type() string     { return "int" }

func (l *limit) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return errors.New("it must be a number from 0 up")
	}
	*l = limit(n)
	return nil
}

// osFlag is the operating system to assume for nodes never seen.
type osFlag struct{ os *suilv1.OperatingSystem }

var osPattern = regexp.MustCompile(`^([a-z][a-z0-9_-]*)(?:/(([0-9]+)[0-9.]*))?$`)

func addOS(flags *pflag.FlagSet) *osFlag {
	f := &osFlag{}
	flags.Func("os", "the `distro/version` to assume for nodes never seen, such as debian/12", func(text string) error {
		parts := osPattern.FindStringSubmatch(strings.ToLower(text))
		if parts == nil {
			return errors.New("write it as debian/12, ubuntu/24.04 or redhat/9")
		}
		f.os = &suilv1.OperatingSystem{Distro: parts[1], Version: parts[2], Release: parts[3]}
		switch f.os.GetDistro() {
		case "debian", "ubuntu", "raspbian", "linuxmint", "pop":
			f.os.Family = "debian"
		case "redhat", "rhel", "centos", "fedora", "rocky", "almalinux", "ol", "amzn":
			f.os.Family = "redhat"
		default:
			return fmt.Errorf("the family of %q is not known: write debian or redhat instead", f.os.GetDistro())
		}
		return nil
	})
	return f
}

// addRollout declares the flags that override the site's rollout settings. A field stays unset unless
// its flag is given.
func addRollout(flags *pflag.FlagSet) *suilv1.Rollout {
	r := &suilv1.Rollout{}
	flags.Func("waves", "the `sizes` of the waves, such as 1,10%,100%; the last repeats", func(text string) error {
		r.Waves = nil
		for size := range strings.SplitSeq(text, ",") {
			amount, err := parseAmount(size)
			if err != nil {
				return err
			}
			if amount.GetCount() == 0 && amount.GetPercent() == 0 {
				return errors.New("a wave cannot be empty")
			}
			r.Waves = append(r.Waves, amount)
		}
		return nil
	})
	addDuration(flags, &r.WaveWait, "wave-wait", "the `time` to wait between waves, such as 30s")
	flags.Func("max-failures", "halt once more than this `amount` of nodes have failed, such as 2 or 5%", func(text string) (err error) {
		r.MaxFailures, err = parseAmount(text)
		return err
	})
	flags.Func("max-unreachable", "halt once more than this `amount` of nodes are unreachable", func(text string) (err error) {
		r.MaxUnreachable, err = parseAmount(text)
		return err
	})
	flags.Func("parallel", "how `many` nodes run at once", func(text string) error {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < 1 {
			return errors.New("it must be a number from 1 up")
		}
		r.Parallel = int32(n)
		return nil
	})
	flags.BoolFunc("prune", "also remove what Suil created and the data no longer has", func(text string) error {
		prune, err := strconv.ParseBool(text)
		r.Prune = &prune
		return err
	})
	flags.Func("order", "a `selector` of nodes that go first, such as role=db or labels.zone=a,nodes=web*; may be repeated", func(text string) error {
		selector, err := parseSelector(text)
		r.Order = append(r.Order, selector)
		return err
	})
	flags.Func("max-at-once", "a cap on the nodes changing at once, as `max:selector`, such as 1:role=db; may be repeated", func(text string) error {
		count, selection, _ := strings.Cut(text, ":")
		n, err := strconv.ParseInt(count, 10, 32)
		if err != nil || n < 1 {
			return errors.New("write it as 1:role=db")
		}
		selector, err := parseSelector(selection)
		r.Limits = append(r.Limits, &suilv1.Limit{Selector: selector, Max: int32(n)})
		return err
	})
	return r
}

func parseAmount(text string) (*suilv1.Amount, error) {
	text = strings.TrimSpace(text)
	if number, ok := strings.CutSuffix(text, "%"); ok {
		if p, err := strconv.ParseFloat(number, 64); err == nil && p >= 0 && p <= 100 {
			return &suilv1.Amount{Kind: &suilv1.Amount_Percent{Percent: p}}, nil
		}
	} else if n, err := strconv.ParseInt(text, 10, 32); err == nil && n >= 0 {
		return &suilv1.Amount{Kind: &suilv1.Amount_Count{Count: int32(n)}}, nil
	}
	return nil, fmt.Errorf("%q is neither a count nor a percentage from 0 to 100", text)
}

func parseSelector(text string) (*suilv1.Selector, error) {
	s := &suilv1.Selector{Labels: map[string]string{}}
	for term := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(term, "=")
		label, isLabel := strings.CutPrefix(key, "labels.")
		switch {
		case key == "role" && value != "":
			s.Roles = append(s.Roles, value)
		case key == "group" && value != "":
			s.Groups = append(s.Groups, value)
		case key == "nodes" && value != "":
			s.Nodes = append(s.Nodes, value)
		case isLabel && label != "" && value != "":
			s.Labels[label] = value
		default:
			return nil, fmt.Errorf("%q is not role=NAME, group=NAME, nodes=GLOB or labels.KEY=VALUE", term)
		}
	}
	return s, nil
}

func addDuration(flags *pflag.FlagSet, value **durationpb.Duration, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		duration, err := input.Duration(text)
		*value = durationpb.New(duration)
		return err
	})
}

func addMoment(flags *pflag.FlagSet, value **timestamppb.Timestamp, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		at, err := input.Moment(text, time.Now())
		*value = timestamppb.New(at)
		return err
	})
}

// addSince declares --since. The items are what the command lists, such as "runs".
func addSince(flags *pflag.FlagSet, since **timestamppb.Timestamp, items string) {
	addMoment(flags, since, "since", "only "+items+" since this `time`: 24h, 7d, 2027-01-31 (UTC) or RFC 3339")
}
