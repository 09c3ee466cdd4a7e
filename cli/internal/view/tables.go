package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

func textColumn[T any](name string, text func(T) string) Column[T] {
	return Column[T]{Name: name, Cell: func(row T) styled.Line { return styled.Plain.Text(text(row)) }}
}

func listColumn[T any](name string, list func(T) []string) Column[T] {
	return textColumn(name, func(row T) string { return strings.Join(list(row), ",") })
}

func optional[T any](column Column[T]) Column[T] {
	column.Optional = true
	return column
}

func idColumn[T any](name string, id func(T) string, shorten func(string) string) Column[T] {
	return Column[T]{Name: name, Exact: id, Cell: func(row T) styled.Line { return styled.Plain.Text(shorten(id(row))) }}
}

func timeColumn[T any](name string, at func(T) *timestamppb.Timestamp) Column[T] {
	column := textColumn(name, func(row T) string { return localTime(at(row)) })
	column.Exact = func(row T) string { return exactTime(at(row)) }
	return column
}

// Nodes is the table of a site's nodes.
func Nodes() Table[*suilv1.Node] {
	return Table[*suilv1.Node]{
		textColumn("name", (*suilv1.Node).GetName),
		textColumn("role", (*suilv1.Node).GetRole),
		textColumn("os", func(n *suilv1.Node) string { return osName(n.GetOs()) }),
		{Name: "last_run", Cell: func(n *suilv1.Node) styled.Line { return rowStatus(n.GetLastRun()) }},
		listColumn("labels", Labels),
		listColumn("modules", (*suilv1.Node).GetModules),
		optional(listColumn("groups", (*suilv1.Node).GetGroups)),
	}
}

// Labels returns a node's labels as key=value, in order.
func Labels(n *suilv1.Node) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(n.GetLabels())) {
		pairs = append(pairs, key+"="+n.GetLabels()[key])
	}
	return pairs
}

// Modules is the table of the modules that a site can use.
func Modules() Table[*suilv1.Module] {
	return Table[*suilv1.Module]{
		textColumn("name", (*suilv1.Module).GetName),
		textColumn("origin", func(m *suilv1.Module) string { return Words(m.GetOrigin()) }),
		{Name: "requires", Exact: func(m *suilv1.Module) string { return strings.Join(m.GetRequires(), ",") }},
		textColumn("description", func(m *suilv1.Module) string { return strings.Join(strings.Fields(m.GetDescription()), " ") }),
	}
}

// Runs is the table of runs.
func Runs() Table[*suilv1.Run] {
	return Table[*suilv1.Run]{
		idColumn("run", (*suilv1.Run).GetId, phrase.ShortRun),
		timeColumn("started", (*suilv1.Run).GetStartedAt),
		{Name: "mode", Cell: runMode, Exact: func(r *suilv1.Run) string { return Words(r.GetMode()) }},
		{Name: "state", Cell: runState},
		textColumn("by", (*suilv1.Run).GetTriggeredBy),
		{Name: "nodes", Cell: allCounts},
		{Name: "revision", Exact: (*suilv1.Run).GetRevision},
		{Name: "action", Exact: phrase.Action},
	}
}

func runState(run *suilv1.Run) styled.Line {
	style := styled.Red
	switch run.GetState() {
	case suilv1.RunState_RUN_STATE_SUCCEEDED:
		style = styled.Green
	case suilv1.RunState_RUN_STATE_RUNNING:
		style = styled.Cyan
	}
	return style.Text(Words(run.GetState()))
}

// RunNodes is the table of one run's nodes.
func RunNodes() Table[*suilv1.RunNode] {
	return Table[*suilv1.RunNode]{
		textColumn("node", (*suilv1.RunNode).GetNode),
		textColumn("wave", func(n *suilv1.RunNode) string { return fmt.Sprint(n.GetWave()) }),
		{Name: "status", Cell: NodeStatus},
		{Name: "work", Cell: func(n *suilv1.RunNode) styled.Line { return NodeEffort(n.GetRow()) }},
	}
}

// Revisions is the table of stored revisions.
func Revisions() Table[*suilv1.Revision] {
	return Table[*suilv1.Revision]{
		idColumn("revision", (*suilv1.Revision).GetId, phrase.ShortHash),
		markColumn("current", (*suilv1.Revision).GetCurrent),
		idColumn("commit", (*suilv1.Revision).GetCommit, phrase.ShortHash),
		timeColumn("stored", (*suilv1.Revision).GetCreatedAt),
		textColumn("files", func(r *suilv1.Revision) string { return fmt.Sprint(r.GetFileCount()) }),
		textColumn("by", (*suilv1.Revision).GetCreatedBy),
	}
}

// Pushes is the table of a server's pushes.
func Pushes() Table[*suilv1.Push] {
	return Table[*suilv1.Push]{
		timeColumn("time", (*suilv1.Push).GetTime),
		idColumn("revision", (*suilv1.Push).GetRevision, phrase.ShortHash),
		idColumn("commit", (*suilv1.Push).GetCommit, phrase.ShortHash),
		textColumn("by", (*suilv1.Push).GetActor),
		markColumn("draft", (*suilv1.Push).GetDraft),
		markColumn("forced", (*suilv1.Push).GetForced),
	}
}

func markColumn[T any](name string, marked func(T) bool) Column[T] {
	return Column[T]{Name: name, Cell: func(row T) styled.Line {
		if marked(row) {
			return styled.Green.Text("yes")
		}
		return nil
	}}
}

// Tokens is the table of a server's tokens, with their state at the given time.
func Tokens(now time.Time) Table[*suilv1.Token] {
	return Table[*suilv1.Token]{
		textColumn("name", (*suilv1.Token).GetName),
		textColumn("role", func(t *suilv1.Token) string { return Words(t.GetRole()) }),
		{Name: "state", Cell: func(t *suilv1.Token) styled.Line {
			switch {
			case t.GetSuspended():
				return styled.Yellow.Text("suspended")
			case t.GetRevokedAt() != nil:
				return styled.Red.Text("revoked")
			case t.GetExpiresAt() != nil && t.GetExpiresAt().AsTime().Before(now):
				return styled.Yellow.Text("expired")
			}
			return styled.Green.Text("active")
		}},
		timeColumn("expires", (*suilv1.Token).GetExpiresAt),
		timeColumn("created", (*suilv1.Token).GetCreatedAt),
		textColumn("by", (*suilv1.Token).GetCreatedBy),
		textColumn("actor", (*suilv1.Token).GetActor),
		textColumn("revoker", (*suilv1.Token).GetRevokedBy),
		optional(listColumn("environments", (*suilv1.Token).GetEnvironments)),
		optional(textColumn("person", (*suilv1.Token).GetPerson)),
	}
}

// Context is a saved login, without its token.
type Context struct {
	Name, Server string
	Current      bool
}

// Contexts is the table of saved logins.
func Contexts() Table[Context] {
	return Table[Context]{
		textColumn("name", func(c Context) string { return c.Name }),
		markColumn("current", func(c Context) bool { return c.Current }),
		textColumn("server", func(c Context) string { return c.Server }),
	}
}

// Pauses is the table of paused nodes.
func Pauses() Table[*suilv1.Pause] {
	return Table[*suilv1.Pause]{
		textColumn("node", (*suilv1.Pause).GetNode),
		timeColumn("until", (*suilv1.Pause).GetUntil),
		textColumn("by", (*suilv1.Pause).GetPausedBy),
		textColumn("reason", (*suilv1.Pause).GetReason),
	}
}
