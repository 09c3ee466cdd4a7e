package rollout

import (
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/site"
)

// checkImage refuses to build an image of a node that is reached by SSH, and so is a running system.
func checkImage(run *suilv1.Run, nodes []*site.Node) error {
	for _, node := range nodes {
		if run.GetImage() && !isLocal(node) {
			return fault.Invalid.Errorf("an image is built from within, and %s is reached by SSH", node.Name).
				Hint("name a node that has `transport: local` in its deployment")
		}
	}
	return nil
}
