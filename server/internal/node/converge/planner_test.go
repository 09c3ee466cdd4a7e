package converge

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

func declare(kindName, name string, desired kind.Resource) *catalog.Resource {
	return &catalog.Resource{ID: &suilv1.ResourceId{Kind: kindName, Name: name}, Desired: desired}
}

func file(path string) *catalog.Resource {
	return declare("file", path, &kind.File{Path: path, Content: new("x")})
}

func noFile(path string) *catalog.Resource {
	return declare("file", path, &kind.File{Path: path, State: kind.Absent})
}

func line(path, text string) *catalog.Resource {
	return declare("line", text, &kind.Line{Line: text, Edit: kind.Edit{Path: path}})
}

func pkg(name string) *catalog.Resource { return declare("package", name, &kind.Package{Name: name}) }

func handler(sources ...int) *catalog.Resource {
	res := declare("command", "h", &kind.Command{Run: kind.Argv{"true"}, OnRefresh: true})
	res.Requires, res.RefreshOn = sources, sources
	return res
}

func with(res *catalog.Resource, change func(*catalog.Resource)) *catalog.Resource {
	change(res)
	return res
}

// emptyNode returns a planner that has observed a node with no files, packages or users.
func emptyNode(t *testing.T, declared ...*catalog.Resource) (*planner, resources) {
	t.Helper()
	c := &catalog.Catalog{Resources: declared}
	all := loadResources(t.Context(), c, nil)
	seen := make(observations)
	for _, probe := range all.probes() {
		seen[probe.key] = new(executorv1.Observation)
		if path := probe.GetPath(); path != nil {
			seen[probe.key].Kind = &executorv1.Observation_Path{Path: &executorv1.PathState{Path: path.GetPath()}}
		} else if probe.GetOwner() != nil {
			seen[probe.key].Kind = &executorv1.Observation_Owner{Owner: new(executorv1.OwnerState)}
		}
	}
	return &planner{boot: new(boot), inventory: newInventory(nil, ""), tracing: kind.Tracing{Digest: strings.Clone, Reveals: func(string) bool { return false }}, scope: scopeOf(c), seen: seen, guarding: true}, all
}

func noVeto(*resource, kind.Diff) error { return nil }

func outcomes(rs resources) string {
	var words []string
	for _, res := range rs {
		words = append(words, enumword.Of(res.outcome))
	}
	return strings.ReplaceAll(strings.Join(words, " "), "-", "_")
}

// stages plans every stage as if each succeeded. In "a+b c! | d", a and b share
// a step, c is guarded, and d is in a second stage.
func stages(p *planner, all resources) string {
	p.forecast(all)
	all.reset()
	var planned []string
	for all.some(undecided) {
		var steps []string
		for _, step := range p.nextStage(all, new(lookahead).window(all, p.seen), noVeto).steps {
			var names []string
			for _, res := range step.members {
				res.outcome, res.unsettled, res.risk = changed, step.risk >= guarded, step.risk
				names = append(names, res.id.Name)
			}
			steps = append(steps, strings.Join(names, "+")+map[bool]string{true: "!"}[step.risk == urgent])
		}
		if steps != nil {
			planned = append(planned, strings.Join(steps, " "))
		}
	}
	return strings.Join(planned, " | ")
}

func TestForecastAndStages(t *testing.T) {
	type list = []*catalog.Resource
	guard := func(res *catalog.Resource) { res.Guard = true }
	owned := func() *catalog.Resource {
		return declare("file", "/f", &kind.File{Path: "/f", Ownership: kind.Ownership{Owner: "app"}})
	}
	link := declare("symlink", "/l", &kind.Symlink{Path: "/l", Target: "/t"})
	for name, c := range map[string]struct {
		declared         list
		forecast, stages string
	}{
		"files share a stage": {
			list{file("/a"), noFile("/b"), file("/c")}, "would_change unchanged would_change", "/a /c",
		},
		"packages share a step, and may bring any file": {
			list{pkg("a"), pkg("b"), noFile("/default"), file("/c")}, "would_change would_change unchanged would_change", "a+b | /c",
		},
		"a package is observed after the files before it": {
			list{file("/repo"), pkg("a")}, "would_change would_change", "/repo | a",
		},
		"a new link makes the paths under it stale": {
			list{link, noFile("/l/f"), file("/c")}, "would_change known_after_apply would_change", "/l | /c",
		},
		"a refresh waits for its cause": {
			list{file("/a"), file("/b"), handler(0, 1)}, "would_change would_change would_change", "/a /b | h",
		},
		"a refresh is as uncertain as its cause": {
			list{link, noFile("/l/f"), handler(1)}, "would_change known_after_apply known_after_apply", "/l",
		},
		"an edit moves up past edits of other files": {
			list{line("/a", "a1"), line("/b", "b1"), line("/a", "a2")}, "would_change would_change would_change", "a1+a2 b1",
		},
		"an edit does not pass what it requires": {
			list{line("/a", "a1"), line("/b", "b1"), with(line("/a", "a2"), func(res *catalog.Resource) { res.Requires = []int{1} })},
			"would_change would_change would_change", "a1 b1 a2",
		},
		"a missing owner fails, and skips the rest of its module": {
			list{owned(), file("/b")}, "failed skipped", "",
		},
		"a missing owner may come from a package": {
			list{pkg("a"), owned()}, "would_change would_change", "a",
		},
		"a missing owner does not come from just any file": {
			list{file("/a"), owned()}, "would_change failed", "/a",
		},
		"the refresh of a guarded file is guarded": {
			list{with(file("/a"), guard), file("/b"), handler(0)}, "would_change would_change would_change", "/a! /b | h!",
		},
		"the file behind a guarded refresh is guarded": {
			list{file("/a"), file("/b"), with(handler(0), guard)}, "would_change would_change would_change", "/a! /b | h!",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, all := emptyNode(t, c.declared...)
			if p.forecast(all); outcomes(all) != c.forecast {
				t.Errorf("the forecast is %q, want %q", outcomes(all), c.forecast)
			}
			if got := stages(emptyNode(t, c.declared...)); got != c.stages {
				t.Errorf("the stages are %q, want %q", got, c.stages)
			}
		})
	}
}

func TestAVetoFailsAResourceAndKeepsItsHint(t *testing.T) {
	p, all := emptyNode(t, file("/a"), file("/b"))
	s := p.nextStage(all, all, func(*resource, kind.Diff) error {
		return fmt.Errorf("fetch: %w", fault.Errorf("refused").Hint("try later"))
	})
	if outcomes(all) != "failed skipped" || len(s.steps) > 0 || all[0].message != "fetch: refused\n  hint: try later" {
		t.Errorf("%s, with %d steps and the message %q", outcomes(all), len(s.steps), all[0].message)
	}
}

func TestAFailedBatchIsTriedAgainByModuleAndWhatRanIsKept(t *testing.T) {
	// Holding an installed package has no side effects, so a file can follow in the same stage.
	hold := func(name string) *catalog.Resource {
		return with(declare("package", name, &kind.Package{Name: name, Hold: new(true)}), func(res *catalog.Resource) { res.Module = name })
	}
	p, all := emptyNode(t, hold("a"), hold("b"), file("/f"))
	for _, probe := range all[:2].probes() {
		p.seen[probe.key].Kind = &executorv1.Observation_Package{Package: &executorv1.PackageState{Installed: []*executorv1.InstalledPackage{{}}}}
	}
	s := p.nextStage(all, all, noVeto)
	tracker := newTracker(s, all, &reporter{sensitive: new(sensitivity)})
	tracker.Ended(0, &executorv1.Result{Status: executorv1.Status_STATUS_FAILED})
	tracker.Ended(1, &executorv1.Result{Status: executorv1.Status_STATUS_DONE})
	if retried := tracker.retried(s); !slices.Equal(retried, all[:2]) || !all[2].is(changed) {
		t.Fatalf("%d resources are tried again, and the outcomes are %s", len(retried), outcomes(all))
	}

	all[0].apart, all[1].apart = true, true
	if s := p.nextStage(all, new(lookahead).window(all, p.seen), noVeto); len(s.steps) != 1 || !slices.Equal(s.steps[0].members, all[:1]) {
		t.Errorf("the second try has %d steps for %d resources", len(s.steps), len(s.resources))
	}
}

func TestAResourceThatCannotBePreparedFailsWhateverComesBefore(t *testing.T) {
	p, all := emptyNode(t, pkg("a"), file("/f"))
	all[1].prepareErr = errors.New("no such archive")
	if p.forecast(all); outcomes(all) != "would_change failed" {
		t.Errorf("the forecast is %q", outcomes(all))
	}
}
