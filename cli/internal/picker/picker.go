// Package picker lets the user choose roles and nodes on the terminal.
package picker

import (
	"context"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Pick returns the names of the nodes that the user chose: none if they quit.
func Pick(ctx context.Context, nodes []*suilv1.Node, color bool) ([]string, error) {
	m := newModel(nodes, color)
	if _, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler()).Run(); err != nil || !m.confirmed {
		return nil, err
	}
	return slices.Sorted(maps.Keys(m.chosen)), nil
}

// item is a line of the list: every node, a role, or one node.
type item struct {
	label, detail string
	style         styled.Style
	nodes         []string
}

type model struct {
	items         []item
	filter        string
	cursor, top   int // among the items that match the filter
	chosen        map[string]bool
	confirmed     bool
	width, height int
	color         bool
}

func newModel(nodes []*suilv1.Node, color bool) *model {
	var all []string
	var singles []item
	roles := map[string][]string{}
	for _, n := range nodes {
		all = append(all, n.GetName())
		if n.GetRole() != "" {
			roles[n.GetRole()] = append(roles[n.GetRole()], n.GetName())
		}
		detail := strings.Join(append([]string{n.GetRole()}, view.Labels(n)...), " ")
		singles = append(singles, item{n.GetName(), strings.TrimSpace(detail), styled.Plain, []string{n.GetName()}})
	}
	items := []item{{"all nodes", phrase.Count(len(all), "node"), styled.Bold, all}}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		items = append(items, item{"role " + role, phrase.Count(len(roles[role]), "node"), styled.Bold, roles[role]})
	}
	return &model{items: append(items, singles...), chosen: map[string]bool{}, width: 80, height: 24, color: color}
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	}
	m.cursor = max(0, min(m.cursor, len(m.matches())-1))
	m.top = max(min(m.top, m.cursor), m.cursor-m.rows()+1)
	return m, cmd
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "ctrl+c", "esc":
		return tea.Quit
	case "enter":
		if len(m.chosen) == 0 {
			m.toggle()
		}
		if m.confirmed = len(m.chosen) > 0; m.confirmed {
			return tea.Quit
		}
	case "space", "tab":
		m.toggle()
	case "up", "ctrl+p":
		m.cursor--
	case "down", "ctrl+n":
		m.cursor++
	case "pgup":
		m.cursor -= m.rows()
	case "pgdown":
		m.cursor += m.rows()
	case "backspace":
		runes := []rune(m.filter)
		m.filter, m.cursor = string(runes[:max(0, len(runes)-1)]), 0
	default:
		if key.Text != "" {
			m.filter, m.cursor = m.filter+key.Text, 0
		}
	}
	return nil
}

func (m *model) matches() []item {
	return slices.DeleteFunc(slices.Clone(m.items), func(it item) bool {
		return !strings.Contains(strings.ToLower(it.label+" "+it.detail), strings.ToLower(m.filter))
	})
}

// toggle chooses all the nodes under the cursor or, if they all are chosen, none.
func (m *model) toggle() {
	matches := m.matches()
	if len(matches) == 0 {
		return
	}
	it := matches[m.cursor]
	all := m.countChosen(it) == len(it.nodes)
	for _, node := range it.nodes {
		if all {
			delete(m.chosen, node)
		} else {
			m.chosen[node] = true
		}
	}
}

func (m *model) countChosen(it item) (n int) {
	for _, node := range it.nodes {
		if m.chosen[node] {
			n++
		}
	}
	return n
}

// rows is the height of the list, between two lines above it and two below.
func (m *model) rows() int { return max(1, m.height-4) }

func (m *model) View() tea.View {
	matches := m.matches()
	var rows [][]styled.Line
	for i := m.top; i < min(len(matches), m.top+m.rows()); i++ {
		rows = append(rows, m.row(matches[i], i == m.cursor))
	}
	filter := styled.Faint.Text("type to filter")
	if m.filter != "" {
		filter = styled.Cyan.Text(m.filter)
	}
	lines := slices.Concat(
		[]styled.Line{styled.Join(styled.Bold.Text("Which nodes? "), filter), nil},
		view.Align(rows),
		[]styled.Line{nil, styled.Join(
			styled.Plain.Textf("%d chosen", len(m.chosen)),
			styled.Faint.Text("   ↑↓ move · space choose · enter plan · esc leave"))})

	text := make([]string, len(lines))
	for i, line := range lines {
		text[i] = line.Fit(m.width).Render(m.color)
	}
	v := tea.NewView(strings.Join(text, "\n"))
	v.AltScreen = true
	return v
}

func (m *model) row(it item, underCursor bool) []styled.Line {
	pointer, box := styled.Plain.Text("  "), styled.Faint.Text("[ ] ")
	if underCursor {
		pointer = styled.Cyan.Text("> ")
	}
	if n := m.countChosen(it); n == len(it.nodes) {
		box = styled.Green.Text("[x] ")
	} else if n > 0 {
		box = styled.Green.Text("[-] ")
	}
	return []styled.Line{styled.Join(pointer, box, it.style.Text(it.label)), styled.Faint.Text(it.detail)}
}
