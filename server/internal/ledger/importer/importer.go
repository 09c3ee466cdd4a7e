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
	"slices"
	"strings"
	"time"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
)

// UnknownRevision is the config revision of a run whose report has none. Two runs
// with this revision may have applied different configurations.
const UnknownRevision = "unknown"

// maxNodeName is the longest name that DNS allows.
const maxNodeName = 253

// Options supply what a report's format lacks.
type Options struct {
	// Node overrides the machine's name. The report must cover only one machine.
	Node string
	// Revision overrides the report's config revision.
	Revision string
	// Trigger says what started the runs. The default depends on the tool.
	Trigger suilv1.Trigger
	// Noop says that the runs were dry runs. It does not count for one that shows a real change.
	Noop bool
	// Real says that they were not. A format that does not show which needs one of the two.
	Real bool
	// WrittenAt is when the report was written. It is the run's time if the format has no dates.
	WrittenAt time.Time
	// ExitCode is the status of Puppet's --detailed-exitcodes. With it, the
	// report may be empty.
	ExitCode *int32
}

// Run is one machine's run, read from a report.
type Run struct {
	// Key identifies the run across imports, so that it is added only once. Keys are
	// stored: the way that they are computed must not change.
	Key string
	// Row lacks only what a store assigns: ids, the actor and the report's reference.
	Row *suilv1.ConvergenceRun
	// Report lists the resources that the tool named.
	Report *suilv1.Report

	// Cost is about how many bytes of memory the run takes.
	Cost int
}

// format is what Parse knows about a tool.
type format struct {
	name    string // for errors: "not a whole <name>"
	read    func(data []byte, opts Options) ([]record, error)
	trigger suilv1.Trigger
}

var formats = map[suilv1.Tool]format{
	suilv1.Tool_TOOL_PUPPET:   {"Puppet report", readPuppet, suilv1.Trigger_TRIGGER_INTERVAL},
	suilv1.Tool_TOOL_ANSIBLE:  {"output of Ansible's json callback", readAnsible, suilv1.Trigger_TRIGGER_PUSH},
	suilv1.Tool_TOOL_SALT:     {"Salt state return in JSON", readSalt, suilv1.Trigger_TRIGGER_PUSH},
	suilv1.Tool_TOOL_CHEF:     {"report of Chef's JSON file handler", readChef, suilv1.Trigger_TRIGGER_INTERVAL},
	suilv1.Tool_TOOL_CFENGINE: {"CFEngine promise_summary.log", readCFEngine, suilv1.Trigger_TRIGGER_INTERVAL},
	suilv1.Tool_TOOL_DSC:      {"DSC status report in JSON", readDSC, suilv1.Trigger_TRIGGER_INTERVAL},
}

// ErrTool means that Suil cannot read the reports of a tool.
var ErrTool = fault.Invalid.Errorf("the tool must be puppet, ansible, salt, chef, cfengine or dsc")

// Parse returns every run in a report, or an error and no runs. Its errors do not
// name the file.
func Parse(tool suilv1.Tool, data []byte, opts Options) ([]Run, error) {
	f, ok := formats[tool]
	if !ok {
		return nil, ErrTool
	}
	if opts.ExitCode != nil && tool != suilv1.Tool_TOOL_PUPPET {
		return nil, errors.New("an exit code can be given only for Puppet")
	}
	if opts.Noop && opts.Real {
		return nil, errors.New("runs cannot be both dry and real")
	}
	text, err := input.Text(data)
	if err != nil {
		return nil, err
	}
	// A stray byte in a log message should not cost the whole report. It becomes U+FFFD.
	if text, err = textunicode.UTF8.NewDecoder().Bytes(text); err != nil {
		return nil, err
	}
	records, err := f.records(withoutLoneCR(text), opts)
	if errors.Is(err, errTooLarge) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("not a whole %s: %w", f.name, err)
	}

	runs := make([]Run, len(records))
	for i, r := range records {
		if opts.Node != "" && r.node != records[0].node {
			return nil, errors.New("it covers several machines, so --node cannot be used")
		}
		r.node = cmp.Or(opts.Node, r.node)
		r.revision = cmp.Or(opts.Revision, r.revision, UnknownRevision)
		r.trigger = cmp.Or(opts.Trigger, r.trigger, f.trigger)
		if r.mayBeDry && !opts.Noop && !opts.Real {
			return nil, fault.Errorf("it does not show whether the run was a dry run").Hint("give --noop if it was, as with --check, and --real if not")
		}
		r.noop = (r.noop || opts.Noop) && !r.applied
		if err := checkNode(r.node); err != nil {
			return nil, err
		}
		key := sha256.Sum256(fmt.Appendf(nil, "%d %q %s", tool, r.node, r.identity))
		runs[i] = Run{Key: hex.EncodeToString(key[:]), Row: r.row(tool), Report: r.report(), Cost: r.cost()}
	}
	return runs, nil
}

func (f format) records(data []byte, opts Options) ([]record, error) {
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
	records = slices.DeleteFunc(records, func(r record) bool { return r.ignored })
	var used meter
	for _, r := range records {
		if err := cmp.Or(r.check(), used.add(r.cost())); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func checkNode(name string) error {
	invalid := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	switch {
	case name == "":
		return fault.Errorf("it does not name its machine").Hint("give a name with --node")
	case len(name) > maxNodeName || strings.ContainsFunc(name, invalid):
		return fault.Errorf("its machine's name is not a host name").Hint("give a name with --node")
	}
	return nil
}

// withoutLoneCR returns a text with LF in place of each CR that ends a line by itself.
func withoutLoneCR(data []byte) []byte {
	if bytes.Count(data, []byte("\r")) == bytes.Count(data, []byte("\r\n")) {
		return data
	}
	data = bytes.Clone(data)
	for i, c := range data {
		if c == '\r' && !bytes.HasPrefix(data[i:], []byte("\r\n")) {
			data[i] = '\n'
		}
	}
	return data
}
