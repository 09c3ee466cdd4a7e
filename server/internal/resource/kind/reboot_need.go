package kind

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/linux"
)

const rebootRequired = "/run/reboot-required"

var (
	//go:embed reboot.sh
	rebootScript string

	// kernelVersion leaves out a release's flavour, such as "-cloud-amd64" or "+debug".
	kernelVersion = regexp.MustCompile(`^\d+\.\d+[\w.~]*(\+(deb|bpo)[\d+.]*)?(-\d[\w.~]*)?`)
	// kernelCopy matches the images that no boot loader takes for the newest.
	kernelCopy = regexp.MustCompile(`\.(old|bak|sig|signed|rpmsave|rpmnew|dpkg-\w+)$|~$`)
	// debianBuild finds the package's version in `uname -v`.
	debianBuild = regexp.MustCompile(` Debian (\d\S*) \(`)
)

// NeedProbes returns the questions whose answers [RebootNeed] takes.
func NeedProbes() []*executorv1.Probe {
	return []*executorv1.Probe{
		PathProbe(&executorv1.PathProbe{Path: rebootRequired}),
		scriptProbe(rebootScript),
	}
}

// RebootNeed says why a node needs a reboot, or returns "" if it needs none.
func RebootNeed(observed []*executorv1.Observation) string {
	facts := make(map[string][]string)
	for line := range strings.Lines(string(observed[1].GetCommand().GetStdout())) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		facts[word] = append(facts[word], rest)
	}
	var reasons []string
	if observed[0].GetPath().GetType() != typeAbsent {
		reason := rebootRequired + " exists"
		if askers := slices.Compact(slices.Sorted(slices.Values(facts["asker"]))); len(askers) > 0 {
			reason += ", for " + strings.Join(askers, ", ")
		}
		reasons = append(reasons, reason)
	}
	if reason := kernelNeed(facts); reason != "" {
		reasons = append(reasons, reason)
	}
	if facts["outdated"] != nil {
		reasons = append(reasons, "needs-restarting asks for it")
	}
	return strings.Join(reasons, "; ")
}

// kernelNeed says how the kernel that runs is behind those that are installed, or returns "".
func kernelNeed(facts map[string][]string) string {
	running := strings.Join(facts["running"], "")
	// A container runs its host's kernel. Its own files can matter only if that kernel is among them.
	if !kernelVersion.MatchString(running) || facts["container"] != nil && !slices.Contains(facts["installed"], running) {
		return ""
	}
	newest := running
	for _, release := range facts["installed"] {
		if kernelVersion.MatchString(release) && !kernelCopy.MatchString(release) && compareKernels(release, newest) > 0 {
			newest = release
		}
	}
	if newest != running {
		return fmt.Sprintf("kernel %s is installed, and %s runs", newest, running)
	}
	// Debian also updates a kernel under its old name.
	build, packaged := debianBuild.FindStringSubmatch(strings.Join(facts["build"], "")), strings.Join(facts["packaged"], "")
	if build != nil && packaged != "" && linux.Deb.Compare(packaged, build[1]) > 0 {
		return fmt.Sprintf("kernel %s is installed as %s, and %s runs", running, packaged, build[1])
	}
	return ""
}

func compareKernels(a, b string) int {
	return linux.RPM.Compare(kernelVersion.FindString(a), kernelVersion.FindString(b))
}
