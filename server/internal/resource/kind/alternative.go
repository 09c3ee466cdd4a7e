package kind

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const defaultPriority = 50

var alternativeName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9+._@-]*$`)

// Alternative is the program that a generic name, such as editor, stands for.
type Alternative struct {
	Name     string `attr:"name,key" doc:"The generic name, such as editor or java."`
	Path     string `attr:"path" doc:"The program that it stands for, exactly as update-alternatives lists it."`
	Link     string `attr:"link" doc:"The generic path, such as /usr/bin/editor. With it, a program that is not yet a choice is added as one."`
	Priority *int64 `attr:"priority" doc:"The priority with which the program is added. The default is 50."`
}

// Validate implements Resource.
func (a *Alternative) Validate() error {
	switch {
	case !alternativeName.MatchString(a.Name):
		return invalid("name", "%q is not the name of an alternative", a.Name).hint("give the generic name, such as editor, not a path")
	case a.Path == "":
		return invalid("path", "is required")
	case a.Link == "" && a.Priority != nil:
		return invalid("priority", "needs link")
	case a.Link == "":
		return validatePath("path", a.Path)
	case a.Link == a.Path:
		return invalid("link", "must differ from path")
	case a.Priority != nil && (*a.Priority < math.MinInt32 || *a.Priority > math.MaxInt32):
		return invalid("priority", "must fit in 32 bits")
	}
	return cmp.Or(validatePath("path", a.Path), validatePath("link", a.Link))
}

// alternatives calls update-alternatives, which both families have under that name.
func alternatives(args ...string) *executorv1.Command {
	return &executorv1.Command{Argv: append([]string{"update-alternatives"}, args...), Env: []string{"LC_ALL=C"}}
}

// alternativeGroup is what a node has under one generic name.
type alternativeGroup struct {
	manual  bool
	current string
	// link is the generic path. Red Hat's program does not tell it.
	link string
	// choices holds the programs, and priorities the priority of each.
	choices    []string
	priorities map[string]string
}

var alternativeChoice = regexp.MustCompile(`^(/.*) - (?:family .* )?priority (-?\d+)$`)

// parseAlternatives reads what --display prints. For a name that does not exist, that is nothing.
func parseAlternatives(name string, found *executorv1.CommandState) alternativeGroup {
	g := alternativeGroup{priorities: make(map[string]string)}
	for line := range strings.Lines(string(found.GetStdout())) {
		line = strings.TrimSpace(line)
		if current, ok := strings.CutPrefix(line, "link currently points to "); ok {
			g.current = current
		} else if link, ok := strings.CutPrefix(line, "link "+name+" is "); ok {
			g.link = link
		} else if m := alternativeChoice.FindStringSubmatch(line); m != nil {
			g.choices, g.priorities[m[1]] = append(g.choices, m[1]), m[2]
		} else if line == name+" - manual mode" || line == name+" - status is manual." {
			g.manual = true
		}
	}
	return g
}

func (g alternativeGroup) offers(program string) bool { return slices.Contains(g.choices, program) }

// Probes implements Resource.
func (a *Alternative) Probes() []*executorv1.Probe {
	probes := []*executorv1.Probe{CommandProbe(alternatives("--display", a.Name)), PathProbe(&executorv1.PathProbe{Path: a.Path, Follow: true})}
	if a.Link != "" {
		probes = append(probes, PathProbe(&executorv1.PathProbe{Path: a.Link}))
	}
	return probes
}

// Diff implements Resource.
func (a *Alternative) Diff(in Input) (Diff, error) {
	d := Diff{Effect: Wide} // It moves links that other resources may follow.
	g := parseAlternatives(a.Name, in.Observed[0].GetCommand())
	if err := a.check(g, in); err != nil {
		return d, err
	}
	if !g.offers(a.Path) {
		priority := strconv.FormatInt(*cmp.Or(a.Priority, new(int64(defaultPriority))), 10)
		d.change("choice", "", fmt.Sprintf("%s, for %s, with priority %s", a.Path, a.Link, priority))
		d.runTool(alternatives("--install", a.Link, a.Name, a.Path, priority), alternatives("--remove", a.Name, a.Path))
	}
	if g.current != a.Path {
		d.change("path", g.current, a.Path)
	}
	if !g.manual && g.current != "" { // Otherwise the next package could move it.
		d.change("mode", "auto", "manual")
	}
	if !d.Changed() {
		return d, nil
	}
	undo := alternatives("--auto", a.Name)
	if g.manual && g.offers(g.current) {
		undo = alternatives("--set", a.Name, g.current)
	}
	d.runTool(alternatives("--set", a.Name, a.Path), undo)
	return d, nil
}

// check returns why the program cannot be chosen, if that is so.
func (a *Alternative) check(g alternativeGroup, in Input) error {
	switch {
	case in.Observed[0].GetCommand().GetMissing() != "":
		return missing("the node has no update-alternatives")
	case in.Observed[1].GetPath().GetType() == typeAbsent:
		return missing("%s does not exist", a.Path)
	case a.Link != "" && g.link != "" && g.link != a.Link:
		return fmt.Errorf("the link of %s is %s, not %s", a.Name, g.link, a.Link)
	case g.offers(a.Path):
		return nil
	case a.Link != "":
		if found := in.Observed[2].GetPath(); found.GetType() != typeAbsent && (found.GetType() != typeSymlink || len(g.choices) == 0) {
			return fmt.Errorf("%s is in the way: it is not a link of update-alternatives", a.Link)
		}
		return nil
	case len(g.choices) == 0:
		return missing("the node has no alternative called %s: give link to add it", a.Name)
	}
	return missing("%s can be %s: give link to add %s", a.Name, strings.Join(g.choices, " or "), a.Path)
}

func (a *Alternative) after() []ID {
	return append(containers(a.Path), ID{"file", a.Path}, ID{"download", a.Path}, ID{"symlink", a.Path})
}

func (a *Alternative) trace(f *footprint) {
	g := parseAlternatives(a.Name, f.in.Observed[0].GetCommand())
	f.add(traceSelection, a.Name, a.Path, !g.manual)
	if !g.offers(a.Path) {
		f.add(traceChoice, a.Path, "", true)
	}
}

// alternativeRemover leaves an alternative to its priorities again, or takes away a choice that Suil added.
type alternativeRemover struct{ traced }

func (a alternativeRemover) generic() string { return a.left.GetId().GetName() }

func (a alternativeRemover) probes() []*executorv1.Probe {
	return []*executorv1.Probe{CommandProbe(alternatives("--display", a.generic()))}
}

func (a alternativeRemover) present(in Input) bool {
	g := parseAlternatives(a.generic(), in.Observed[0].GetCommand())
	if a.trace.GetKind() == traceChoice {
		return g.offers(a.name())
	}
	return g.manual
}

func (a alternativeRemover) remove(v *Verdict, in Input) error {
	g := parseAlternatives(a.generic(), in.Observed[0].GetCommand())
	if err := a.foreign(); err != nil {
		return err
	}
	if a.trace.GetKind() == traceChoice {
		return a.removeChoice(v, g)
	}
	if err := a.edited(g.current); err != nil {
		return err
	}
	v.Effect = Wide
	v.change("mode", "manual", "auto")
	v.runTool(alternatives("--auto", a.generic()), alternatives("--set", a.generic(), g.current))
	return nil
}

// removeChoice follows the removal of the selection, if that goes.
func (a alternativeRemover) removeChoice(v *Verdict, g alternativeGroup) error {
	released := v.changes("mode")
	if g.manual && g.current == a.name() && !released {
		return errors.New("it is still selected")
	}
	var undo []*executorv1.Command
	if g.link != "" {
		undo = append(undo, alternatives("--install", g.link, a.generic(), a.name(), g.priorities[a.name()]))
	}
	v.Effect = Wide
	v.change("choice", a.name(), string(Absent))
	v.runTool(alternatives("--remove", a.generic(), a.name()), undo...)
	return nil
}
