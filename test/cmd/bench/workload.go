package main

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"suil.dev/suil/test/internal/lab"
)

const (
	// otherResources counts the workload's packages, groups, users, directories and services.
	otherResources = 6 + 5 + 10 + 10 + 4
	usualFiles     = 65
)

// expectedFile is what every tool's template must give, for a host, a number and a port.
//
//go:embed expected.conf
var expectedFile string

// describe prints a line for each thing that the workload manages.
const describe = `
dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' curl htop jq less rsync tree
getent group | grep ^team
getent passwd | grep ^app | cut -d: -f1,3,4,7
for i in 0 1 2 3; do echo bench$i $(systemctl is-active bench$i) $(systemctl is-enabled bench$i); done
cd /srv/bench
find . -mindepth 1 -printf '%p %u:%g %m\n'
sha256sum */*.conf`

// check compares a host with the workload, by a route that uses none of the tools.
func check(h *lab.Host, files int) error {
	out, err := h.Try(describe)
	if err != nil {
		return err
	}
	found := strings.Split(out, "\n")
	for _, line := range expected(h.Name, files) {
		if !slices.Contains(found, line) {
			return fmt.Errorf("the host lacks %q", line)
		}
	}
	return nil
}

func expected(host string, files int) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, name := range []string{"curl", "htop", "jq", "less", "rsync", "tree"} {
		add("%s installed", name)
	}
	for i := range 5 {
		add("team%d:x:%d:", i, 2000+i)
	}
	for i := range 10 {
		add("app%d:%d:%d:/bin/sh", i, 3000+i, 2000+i%5)
		add("./%d root:root 750", i)
	}
	for i := range files {
		add("./%d/%d.conf root:root 640", i%10, i)
		add("%x  %d/%d.conf", sha256.Sum256(fmt.Appendf(nil, expectedFile, host, i, 8000+i)), i%10, i)
	}
	for i := range 4 {
		add("bench%d active enabled", i)
	}
	return lines
}

// drift edits every file, and flushes that to disk so that no tool pays for it.
func drift(h *lab.Host) error {
	_, err := h.Try(`sed -i 's/^workers = 4$/workers = 9/' /srv/bench/*/*.conf; sync -f /srv/bench`)
	return err
}

// writtenSince returns the name of a file that was written after a time, if there is one.
func writtenSince(h *lab.Host, t time.Time) (string, error) {
	return h.Try(`find /srv/bench/ -type f -newermt "$1" -print -quit`, t.Format(time.RFC3339Nano))
}
