package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"suil.dev/suil/test/internal/lab"
)

// timeBudget limits the total time spent on repeated runs of one tool in one scenario.
const timeBudget = 30 * time.Second

// A scenario is one row of the table.
type scenario struct {
	hosts   int
	files   int
	drifted bool
	// exec says that Suil only runs `true`.
	exec     bool
	settings []*setting
}

func scenarios(hosts int) []scenario {
	in := func(settings ...*setting) []*setting { return settings }
	return []scenario{
		{hosts: 1, files: usualFiles},
		{hosts: hosts, files: usualFiles},
		{hosts: hosts, files: usualFiles, settings: in(withoutZstd)},
		{hosts: hosts, files: usualFiles, exec: true},
		{hosts: 1, files: usualFiles, drifted: true},
		{hosts: hosts, files: usualFiles, drifted: true},
		{hosts: 1, files: usualFiles, drifted: true, settings: in(underEtc)},
		{hosts: hosts, files: usualFiles, drifted: true, settings: in(underEtc)},
		{hosts: 1, files: usualFiles, settings: in(farAway)},
		{hosts: 1, files: usualFiles, drifted: true, settings: in(farAway)},
		{hosts: 1, files: usualFiles, drifted: true, settings: in(underEtc, farAway)},
		{hosts: 1, files: 1000 - otherResources, settings: in(farAway)},
		{hosts: hosts, files: usualFiles, settings: in(thinUplink)},
		{hosts: hosts, files: usualFiles, settings: in(thinUplink, serverBeside)},
	}
}

func (s scenario) String() string {
	name := "Nothing to change"
	if s.drifted {
		name = fmt.Sprintf("%d files drifted", s.files)
	}
	if s.exec {
		name = "`exec -- true`"
	}
	if s.hosts == 1 {
		name += ", 1 host"
	} else {
		name += fmt.Sprintf(", %d hosts", s.hosts)
	}
	for _, setting := range s.settings {
		name += ", " + setting.name
	}
	if s.files != usualFiles {
		name += fmt.Sprintf(", %d resources", s.files+otherResources)
	}
	return name
}

// suits reports whether a tool takes part.
func (s scenario) suits(t tool) bool {
	switch {
	case s.files != usualFiles: // Only Suil's policy has a choice of size.
		return t.name == suil.name
	case s.exec: // A bare login runs `true` too.
		return t.name == suil.name || t.idle
	case t.idle:
		return !s.drifted
	}
	return t.maxHosts == 0 || s.hosts <= t.maxHosts
}

// A result holds the times of each tool, by name.
type result struct {
	scenario scenario
	times    map[string][]time.Duration
}

// measure lets the tools take turns, so that a busy spell on the machine slows them alike.
func (s scenario) measure(ctx context.Context, f *fleet, tools []tool, runs int) (r result, err error) {
	hosts := f.targets[:s.hosts]
	for _, setting := range s.settings {
		var leave func() error
		if leave, err = setting.enter(ctx, f, hosts); err != nil {
			return r, err
		}
		defer func() { err = errors.Join(err, leave()) }()
	}
	if err := f.converge(hosts, s.files); err != nil {
		return r, err
	}

	r = result{scenario: s, times: make(map[string][]time.Duration)}
	spent := make(map[string]time.Duration)
	for range runs {
		for _, t := range tools {
			if !s.suits(t) || spent[t.name] > timeBudget {
				continue
			}
			took, err := s.time(f, t, hosts)
			if err := errors.Join(context.Cause(ctx), err); err != nil {
				return r, fmt.Errorf("%s: %w", t.name, err)
			}
			r.times[t.name] = append(r.times[t.name], took)
			spent[t.name] += took
		}
	}
	for _, t := range tools {
		if times := r.times[t.name]; len(times) > 0 {
			log.Printf("%s: %s: %.3f to %.3f s in %d runs", s, t.name, slices.Min(times).Seconds(), slices.Max(times).Seconds(), len(times))
		}
	}
	return r, nil
}

// time runs a tool once. It must leave the hosts right, and write nothing that already was.
func (s scenario) time(f *fleet, t tool, hosts []*lab.Host) (time.Duration, error) {
	if s.drifted {
		if err := onEach(hosts, drift); err != nil {
			return 0, err
		}
	}
	if s.exec && t.name == suil.name {
		t.commands = suilctl("exec", "--", "true")
	}
	start := time.Now()
	if err := runAll(t.commands(f, hosts)); err != nil {
		return 0, err
	}
	took := time.Since(start)

	return took, onEach(hosts, func(h *lab.Host) error {
		written, err := writtenSince(h, start)
		if err == nil && written != "" && !s.drifted {
			err = fmt.Errorf("%s was right, and has been written", written)
		}
		return errors.Join(err, check(h, s.files))
	})
}
