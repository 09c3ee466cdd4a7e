package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/site"
)

// fakeDisk is a node that has only files. Any other path is a directory, which is open unless it is named "closed".
type fakeDisk struct {
	files   map[string]fakeFile
	fetched []string
}

type fakeFile struct {
	mode    uint32
	content string
}

func (d *fakeDisk) Observe(_ context.Context, probes []*executorv1.Probe) ([]*executorv1.Observation, error) {
	answers := make([]*executorv1.Observation, len(probes))
	for i, probe := range probes {
		if probe.GetGlob() != nil {
			answers[i] = &executorv1.Observation{Kind: &executorv1.Observation_Glob{Glob: &executorv1.GlobState{Paths: slices.Sorted(maps.Keys(d.files))}}}
			continue
		}
		name := probe.GetPath().GetPath()
		state := &executorv1.PathState{Path: name, Type: typeDirectory, Mode: 0o755}
		if f, ok := d.files[name]; ok {
			state.Type, state.Mode, state.Size = typeFile, f.mode, int64(len(f.content))
			if probe.GetPath().GetContentLimit() > 0 {
				state.Content, state.HasContent, d.fetched = []byte(f.content), true, append(d.fetched, name)
			}
		} else if strings.HasSuffix(name, "/closed") {
			state.Mode = 0o750
		}
		answers[i] = &executorv1.Observation{Kind: &executorv1.Observation_Path{Path: state}}
	}
	return answers, nil
}

func (d *fakeDisk) inspect(t *testing.T, patterns ...string) (string, error) {
	t.Helper()
	query, err := ParseQuery(patterns)
	if err != nil {
		t.Fatal(err)
	}
	state, err := Read(t.Context(), d, query)
	if err != nil {
		return "", err
	}
	file, err := state.NodeFile(site.NodeFile{})
	return file.GetYaml(), err
}

func TestWhatMayBeSecretIsLeftOutWithItsReason(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fakeFile
		why     string
		fetched bool
	}{
		"/etc/owner":        {fakeFile{0o600, "HIDDEN"}, "not every user can read it", false},
		"/etc/group-only":   {fakeFile{0o640, "HIDDEN"}, "not every user can read it", false},
		"/tmp/closed/file":  {fakeFile{0o644, "HIDDEN"}, "not every user can read it", false},
		"/etc/passwd":       {fakeFile{0o644, "a:HIDDEN:0:0:::"}, "the database of accounts", false},
		"/etc/large":        {fakeFile{0o644, strings.Repeat("HIDDEN", maxContent)}, "larger than 256 KiB", false},
		"/etc/suil-own":     {fakeFile{0o644, "HIDDEN"}, "Suil wrote it", false},
		"/etc/a\nb: \x1b[m": {fakeFile{0o644, "HIDDEN"}, `# file[/etc/a\nb: \x1b[m]: left out`, false},
		"/etc/htpasswd":     {fakeFile{0o644, "a:$apr1$salt$HIDDENHIDDENHIDDENHIDD"}, "a password hash", true},
		"/etc/yescrypt":     {fakeFile{0o644, "$y$j9T$salt$HIDDENHIDDENHIDDENHIDDEN"}, "a password hash", true},
		"/etc/key":          {fakeFile{0o644, "-----BEGIN EC PRIVATE" + " KEY-----\nHIDDEN"}, "a private key", true},
	} {
		disk := &fakeDisk{files: map[string]fakeFile{name: c.fakeFile, "/etc/script": {0o755, "echo $1$2 $5$HOME"}}}
		got, err := disk.inspect(t, "file[/*/*]", "file[/*/*/*]")
		if err != nil || strings.Contains(got, "HIDDEN") || !strings.Contains(got, c.why) || !strings.Contains(got, "echo $1$2") {
			t.Errorf("%q: want only the script's content, and %q; got %v:\n%.500s", name, c.why, err, got)
		}
		if fetched := slices.Contains(disk.fetched, name); fetched != c.fetched {
			t.Errorf("%q: fetched is %v", name, fetched)
		}
	}
}

func TestANodesDataStaysWithinItsLimits(t *testing.T) {
	t.Parallel()
	many := func(n int, content string) *fakeDisk {
		disk := &fakeDisk{files: map[string]fakeFile{}}
		for i := range n {
			disk.files[fmt.Sprint("/srv/", i)] = fakeFile{0o644, content}
		}
		return disk
	}
	if _, err := many(maxPaths+1, "").inspect(t, "file[/srv/*]"); err == nil || !strings.Contains(err.Error(), "5001 paths match") {
		t.Errorf("too many paths: got %v", err)
	}
	got, err := many(9, strings.Repeat("x", maxContent)).inspect(t, "file[/srv/*]")
	if err != nil || strings.Count(got, "content: ") != 8 || !strings.Contains(got, "# file[/srv/8]: its content is left out") {
		t.Errorf("too much content: got %v:\n%.300s", err, got)
	}
	if _, err := many(5, strings.Repeat("\x01", maxContent)).inspect(t, "file[/srv/*]"); err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("content that grows as YAML: got %v", err)
	}
}
