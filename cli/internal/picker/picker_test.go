package picker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// typed returns the picker after some keys, of which "↓" is down and "\r" enter.
func typed(nodes []*suilv1.Node, keys string) *model {
	m := newModel(nodes, false)
	for _, r := range keys {
		key := tea.KeyPressMsg{Code: r}
		if r == '↓' {
			key.Code = tea.KeyDown
		} else if r >= ' ' && r < tea.KeyBackspace {
			key.Text = string(r)
		}
		m.Update(key)
	}
	return m
}

func TestKeysChooseNodes(t *testing.T) {
	nodes := []*suilv1.Node{
		{Name: "db1", Role: "db"}, {Name: "h1", Role: "web"}, {Name: "h2", Role: "web", Labels: map[string]string{"zone": "b"}},
	}
	for keys, want := range map[string]string{
		"\r":            "db1 h1 h2",
		"↓↓\r":          "h1 h2",
		" ↓↓ \r":        "db1",
		"↓ ↓↓↓↓↓↓↓↓ \r": "db1 h2",
		"ZONE=b\r":      "h2",
		"h1x\x7f\r":     "h1",
		"nothing\r":     "",
		" \x1b":         "",
	} {
		var got string
		if m := typed(nodes, keys); m.confirmed {
			got = strings.Join(slices.Sorted(maps.Keys(m.chosen)), " ")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", keys, got, want)
		}
	}
}

func TestTheListScrollsWithTheCursor(t *testing.T) {
	var nodes []*suilv1.Node
	for n := range 1000 {
		nodes = append(nodes, &suilv1.Node{Name: fmt.Sprint("web", n+1)})
	}
	screen := typed(nodes, strings.Repeat("↓", 100)).View().Content
	if !strings.Contains(screen, "> [ ] web100\n") || strings.Count(screen, "\n") != 23 {
		t.Errorf("got\n%s", screen)
	}
}
