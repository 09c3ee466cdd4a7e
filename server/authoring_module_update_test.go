package server_test

import (
	"fmt"
	"strings"
	"testing"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server"
)

func TestUpdatingOneModuleLeavesTheOthersAtTheirPins(t *testing.T) {
	u := newUpstream(t, "main")
	u.write(u.site, "modules.yaml", fmt.Sprintf("modules:\n  app: {git: %[1]s, path: app}\n  other: {git: %[1]s, path: app}", u.dir))
	install := func(update bool, names ...string) error {
		_, err := server.InstallModules(t.Context(), u.site, update, names...)
		return err
	}
	first := u.release("one")
	if err := install(false); err != nil {
		t.Fatal(err)
	}
	u.release("two")

	for want, err := range map[string]error{`did you mean "other"`: install(true, "app", "othre"), "add --update": install(false, "app")} {
		if err == nil || !strings.Contains(fault.Text(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := install(true, "other"); err != nil {
		t.Fatal(err)
	}
	app, other := u.read("modules/app/module.yaml"), u.read("modules/other/module.yaml")
	if app != "description: one" || other != "description: two" || strings.Count(u.read("modules.lock"), first) != 1 {
		t.Errorf("app has %q and other %q, with the pins:\n%s", app, other, u.read("modules.lock"))
	}
}
