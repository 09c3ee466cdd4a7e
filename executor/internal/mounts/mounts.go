// Package mounts reads the kernel's mount table. It never touches a mounted
// network file system, since a dead server would hang the call for good.
package mounts

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// An entry is one line of mountinfo.
type entry struct {
	device  string // major:minor
	root    string // the part of the file system that is mounted
	path    string
	fsType  string
	source  string
	options []string
}

// List returns all mounts, in the kernel's order.
func List() ([]*executorv1.Mount, error) {
	table, err := read()
	list := make([]*executorv1.Mount, len(table))
	for i, e := range table {
		list[i] = e.message()
	}
	return list, err
}

func read() ([]entry, error) {
	text, err := os.ReadFile("/proc/self/mountinfo")
	return parse(string(text)), err
}

func parse(mountinfo string) []entry {
	var table []entry
	for line := range strings.SplitSeq(mountinfo, "\n") {
		// Single spaces separate the fields, and the source may be empty.
		before, after, _ := strings.Cut(line, " - ")
		mount, super := strings.Split(before, " "), strings.Split(after, " ")
		if len(mount) < 6 || len(super) < 3 {
			continue
		}
		options := strings.Split(mount[5], ",")
		for option := range strings.SplitSeq(super[2], ",") {
			switch {
			case option == "ro": // No mount of a read-only file system can write.
				options[0] = option
			case option != "rw" && !slices.Contains(options, option):
				options = append(options, unescape(option))
			}
		}
		table = append(table, entry{
			device: mount[2], root: unescape(mount[3]), path: unescape(mount[4]),
			fsType: unescape(super[0]), source: unescape(super[1]), options: options,
		})
	}
	return table
}

// unescape decodes the \040 notation.
func unescape(field string) string {
	var out bytes.Buffer
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+3 < len(field) {
			if code, err := strconv.ParseUint(field[i+1:i+4], 8, 8); err == nil {
				out.WriteByte(byte(code))
				i += 3
				continue
			}
		}
		out.WriteByte(field[i])
	}
	return out.String()
}

func (e entry) message() *executorv1.Mount {
	mount := &executorv1.Mount{Path: []byte(e.path), Source: []byte(e.source), Type: []byte(e.fsType)}
	for _, option := range e.options {
		mount.Options = append(mount.Options, []byte(option))
	}
	return mount
}
