// Package importer turns other tools' reports into ledger rows.
//
// It keeps counts, resource names and outcomes. Values, messages and output may
// hold secrets, so the structs that reports are read into have no place for them,
// and errors never quote a report.
package importer

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// UnknownRevision is the config revision of a run whose report names none. Two
// runs that carry it are not known to have applied the same thing.
const UnknownRevision = "unknown"

// maxNodeName is the longest name that DNS allows.
const maxNodeName = 253

// Options supply what a report's format lacks.
type Options struct {
	// Node names the machine of a report that covers one, in place of the
	// report's own name for it.
	Node string
	// Revision takes the place of the report's own.
	Revision string
	// Trigger says what started the runs. By default it is what is usual for the tool.
	Trigger suilv1.Trigger
	// Noop says that the runs were dry runs.
	Noop bool
	// WrittenAt is when the report was written. It dates a format that has no dates.
	WrittenAt time.Time
	// ExitCode is the status of Puppet's --detailed-exitcodes. With it, the
	// report may be empty.
	ExitCode *int32
}

// Run is one machine's run, as a report told it.
type Run struct {
	// Key is the same whenever this run is read, whatever else its file holds.
	Key string
	// Row lacks only what a store assigns: ids, the actor and the report's reference.
	Row *suilv1.ConvergenceRun
	// Report lists the resources that the tool named.
	Report *suilv1.Report
}

// format is what Parse knows about a tool.
type format struct {
	name    string // for errors: "not a whole <name>"
	read    func(data []byte, opts Options) ([]record, error)
	trigger suilv1.Trigger
}

func formatOf(tool suilv1.Tool) (format, bool) {
	const interval, push = suilv1.Trigger_TRIGGER_INTERVAL, suilv1.Trigger_TRIGGER_PUSH
	f, ok := map[suilv1.Tool]format{
		suilv1.Tool_TOOL_PUPPET:   {"Puppet report", readPuppet, interval},
		suilv1.Tool_TOOL_ANSIBLE:  {"output of Ansible's json callback", readAnsible, push},
		suilv1.Tool_TOOL_SALT:     {"Salt state return in JSON", readSalt, push},
		suilv1.Tool_TOOL_CHEF:     {"report of Chef's JSON file handler", readChef, interval},
		suilv1.Tool_TOOL_CFENGINE: {"CFEngine promise_summary.log", readCFEngine, interval},
		suilv1.Tool_TOOL_DSC:      {"DSC status report in JSON", readDSC, interval},
	}[tool]
	return f, ok
}

// Parse returns every run in a report, or an error and none. The caller names
// the file.
func Parse(tool suilv1.Tool, data []byte, opts Options) ([]Run, error) {
	f, ok := formatOf(tool)
	if !ok {
		return nil, errors.New("the tool must be puppet, ansible, salt, chef, cfengine or dsc")
	}
	if opts.ExitCode != nil && tool != suilv1.Tool_TOOL_PUPPET {
		return nil, errors.New("only Puppet's runs can be told by an exit code")
	}
	records, err := f.records(data, opts)
	if err != nil {
		return nil, fmt.Errorf("not a whole %s: %w", f.name, err)
	}

	runs := make([]Run, len(records))
	for i, r := range records {
		if opts.Node != "" && r.node != records[0].node {
			return nil, errors.New("it covers several machines, so one node name cannot stand for them")
		}
		r.node = cmp.Or(opts.Node, r.node)
		r.revision = cmp.Or(opts.Revision, r.revision, UnknownRevision)
		r.trigger = cmp.Or(opts.Trigger, r.trigger, f.trigger)
		r.noop = r.noop || opts.Noop
		if err := checkNode(r.node); err != nil {
			return nil, err
		}
		key := sha256.Sum256(fmt.Appendf(nil, "%d %q %s", tool, r.node, r.identity))
		runs[i] = Run{Key: hex.EncodeToString(key[:]), Row: r.row(tool), Report: r.report()}
	}
	return runs, nil
}

func (f format) records(data []byte, opts Options) ([]record, error) {
	// PowerShell, for one, redirects output as UTF-16.
	data, _, err := transform.Bytes(xunicode.BOMOverride(xunicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, fmt.Errorf("decode its text: %w", err)
	}
	if len(bytes.TrimSpace(data)) == 0 && opts.ExitCode == nil {
		return nil, errors.New("it is empty")
	}
	records, err := f.read(data, opts)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, errors.New("it holds no run")
	}
	for _, r := range records {
		if err := r.check(); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func checkNode(name string) error {
	unfit := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	switch {
	case name == "":
		return errors.New("it does not name its machine: give one with --node")
	case len(name) > maxNodeName || strings.ContainsFunc(name, unfit):
		return errors.New("its machine's name is not a host name: give one with --node")
	}
	return nil
}
