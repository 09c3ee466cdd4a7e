package rollout

import (
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestAnIdempotencyRecordKnowsNothingOfThePassword(t *testing.T) {
	contact := &suilv1.FirstContact{Password: "hunter2"}
	for with, without := range map[request]request{
		&suilv1.StartRunRequest{BootstrapUser: "root", FirstContact: contact}: &suilv1.StartRunRequest{BootstrapUser: "root"},
		&suilv1.ResumeRunRequest{RunId: "1", FirstContact: contact}:           &suilv1.ResumeRunRequest{RunId: "1"},
	} {
		got, err := new(Engine).newCall(t.Context(), "key", with)
		if want, _ := new(Engine).newCall(t.Context(), "key", without); got != want || err != nil {
			t.Errorf("the call is %v (error %v), want %v", got, err, want)
		}
		if firstContactOf(with) == nil {
			t.Error("the request lost its password")
		}
	}
}
