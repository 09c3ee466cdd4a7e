package converge

import (
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// image is a node that is an image being built.
type image struct {
	mounts []*suilv1.Mount
	// secrets names the resources whose secrets may go into it.
	secrets []string
}

// imageOf returns nil for a running system.
func imageOf(facts *suilv1.Facts, secrets []string) *image {
	if !facts.GetOffline() {
		return nil
	}
	return &image{mounts: facts.GetMounts(), secrets: secrets}
}

// diff compares a resource with the image. It leaves out one that would write to a file
// which is mounted from outside, as a container build does with /etc/hosts.
func (i *image) diff(r kind.Resource, in kind.Input) (kind.Diff, error) {
	diff, err := kind.DiffImage(r, in)
	var fleeting string
	for _, op := range diff.Operations {
		change := op.GetChangePath()
		switch path := change.GetPath(); {
		case change.GetExpect().GetType() == executorv1.PathType_PATH_TYPE_FILE && i.isMountPoint(path):
			return kind.Diff{Vacant: true, Notes: []string{"left for the machine's first apply, since " + path + " is mounted from outside the image"}}, err
		case change != nil && i.inMemory(path):
			fleeting = path
		}
	}
	if fleeting != "" {
		diff.Notes = append(diff.Notes, fleeting+" will be gone at the first boot")
	}
	return diff, err
}

func (i *image) isMountPoint(path string) bool {
	return slices.ContainsFunc(i.mounts, func(m *suilv1.Mount) bool { return m.GetPath() == path })
}

func (i *image) inMemory(path string) bool {
	return strings.HasPrefix(path, "/run/") || slices.ContainsFunc(i.mounts, func(m *suilv1.Mount) bool {
		return m.GetType() == "tmpfs" && strings.HasPrefix(path, m.GetPath()+"/")
	})
}

// warningsOn returns what a report must say about building the image from a catalogue.
func (*image) warningsOn(c *catalog.Catalog) []string {
	warnings := []string{"it is an image, so nothing in it is started"}
	borrowed := slices.DeleteFunc(slices.Clone(c.UsedFacts.Names), func(name string) bool {
		return slices.Contains([]string{"os", "arch", "offline", "ssh_host_keys"}, name)
	})
	if len(borrowed) > 0 {
		warnings = append(warnings, "its modules read facts of the build host: "+strings.Join(borrowed, ", "))
	}
	return warnings
}

// leaveOutSecrets leaves for the machine's first apply each secret that the site has not
// asked for, and whatever has an edge from a resource that is left.
func (i *image) leaveOutSecrets(all resources) {
	const left = "left for the machine's first apply"
	for _, res := range all {
		needed := all.at(res.Requires).where(func(other *resource) bool { return other.leftOut })
		switch rest := kind.WithoutPassword(res.Desired); {
		case len(needed) > 0:
			res.leftOut, res.remark = true, left+", since it depends on "+needed[0].id.String()
		case !kind.WritesToImage(res.Desired) || !kind.WritesSecret(res.id.Kind, res.Sensitive):
		case slices.Contains(i.secrets, res.id.String()):
			res.remark = "every machine from the image gets its secret"
		case rest != nil:
			res.desired, res.probes, res.remark = rest, keyed(rest.Probes()), "its password is "+left
		default:
			res.leftOut, res.remark = true, left+", since it holds a secret and is not in deployment.image_secrets"
		}
	}
}
