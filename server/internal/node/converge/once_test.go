package converge_test

import (
	"slices"
	"testing"

	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
)

func TestATaskNeitherPaysNorLosesTheSitesRefreshesAndManagesNothing(t *testing.T) {
	n := newNode(t)
	declareSite := func(script string) {
		n.reset()
		n.handler(script, n.file("of the site", "x"))
	}
	declareSite("false")
	n.apply().want("changed failed")
	managed := slices.Clone(n.memory.Resources)

	// Its command has the name of the one that is owed a refresh.
	n.reset()
	n.catalog.Once, n.job.Removals = true, converge.Prune
	n.module(catalog.Module{Name: "app.task"})
	n.file("of the task", "y")
	n.handler("touch paid by the task")
	n.apply().want("changed unchanged")
	if !slices.Equal(n.memory.Resources, managed) {
		t.Errorf("the managed resources are now %v", n.memory.Resources)
	}

	declareSite("touch paid")
	n.apply().want("unchanged changed")
	n.wantFile("paid", "")
	n.wantFile("of the task", "y")
}

func TestATasksRefreshOutlastsTheSitesApplies(t *testing.T) {
	n := newNode(t)
	declareTask := func(script string) {
		n.reset()
		n.catalog.Once = true
		n.module(catalog.Module{Name: "app.task"})
		n.handler(script, n.file("of the task", "x"))
	}
	declareTask("false")
	n.apply().want("changed failed")

	n.reset()
	n.handler("false")
	n.apply().want("unchanged")

	declareTask("touch paid")
	n.apply().want("unchanged changed")
	n.wantFile("paid", "")
	if len(n.memory.Owed) > 0 {
		t.Errorf("%v is still owed", n.memory.Owed)
	}
}
