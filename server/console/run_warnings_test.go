package console_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestALongFailureDoesNotHideThatItsNodeStaysDrained(t *testing.T) {
	t.Parallel()
	r := record(applyMode, 10)
	r.nodes[9].Row.Failure.Message = strings.Repeat("it broke\n", 400)
	for _, e := range r.events {
		if finished := e.GetNodeFinished(); finished.GetNode() == r.nodes[9] {
			finished.Warnings = []string{"the node stays drained"}
		}
	}
	r.visitor(t).get("/runs/big").want(http.StatusOK, "it broke", "The node stays drained.").lacks("more failure")
}
