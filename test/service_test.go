package test

import (
	"testing"

	"suil.dev/suil/test/internal/lab"
)

const (
	sleeper     = "[Service]\nType=forking\nExecStart=/bin/sh -c 'sleep infinity &'\n"
	installable = "[Install]\nWantedBy=multi-user.target\n"
	unitDir     = "/usr/lib/systemd/system/"
)

func TestUnitsOfEverySortAreEnabledMaskedAndStarted(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	for name, text := range map[string]string{
		"runtime.service": sleeper + installable,
		"fading.service":  sleeper + installable,
		"real.service":    sleeper + installable,
		"masked.service":  sleeper + installable,
		"doomed.service":  sleeper + installable,
		"many@.service":   sleeper + installable,
		"static.service":  sleeper,
		"once.service":    "[Service]\nType=oneshot\nExecStart=/bin/sh -c 'echo ran >>/run/once'\n" + installable,
		"woken.service":   sleeper,
		"woken.socket":    "[Socket]\nListenStream=/run/woken\n",
	} {
		h.WriteFile(t, unitDir+name, text, 0o644)
	}
	h.Run(t, `ln -s real.service `+unitDir+`nick.service
		systemctl -q enable --runtime runtime fading; systemctl -q mask --runtime masked
		systemctl start doomed woken.socket woken; systemctl stop dbus.socket dbus`)

	fails(t, s, `service("static", enabled = True)`, "static.service is static, so it cannot be enabled")
	fails(t, s, `service("masked", running = True)`, "say masked = False")
	fails(t, s, `service("typo", running = True)`, "no unit typo.service")
	converges(t, s, `
service("runtime", enabled = True)
service("fading", enabled = False)
service("nick", enabled = True, running = True)
service("masked", masked = False, enabled = True, running = True)
service("doomed", masked = True, running = False)
service("many@a", enabled = True, running = True)
service("many@", masked = False)
service("once", enabled = True, running = True)
service("woken", running = False)
service("gone", running = False, enabled = False)
`, "woken.socket can start it again")
	applyExits(t, s, exitUnchanged)
	wantOutput(t, h, "systemctl is-enabled runtime fading real masked doomed many@a | xargs", "enabled disabled enabled enabled masked enabled")
	wantOutput(t, h, "systemctl is-active real masked doomed many@a woken | xargs; cat /run/once", "active active inactive active inactive\nran")
}

func TestSystemdRereadsChangedUnits(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	app := func(word string) string {
		return `
unit = file("/etc/systemd/system/app.service", content = "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/sh -c 'echo ` + word + ` >>/run/app'\n")
service("app", running = True, reload_on = [unit])
file("/etc/systemd/system/cron.service.d/note.conf", content = "[Unit]\nDescription=` + word + `\n")
`
	}
	converges(t, s, app("first"))
	converges(t, s, app("second"))
	wantOutput(t, h, "cat /run/app; systemctl show -P Description cron", "first\nsecond\nsecond")
}

func TestAServiceThatDiesAfterStartingFailsWithItsJournal(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	const dying = "[Service]\nExecStart=/bin/sh -c 'test -e /run/fixed && exec sleep infinity; echo no such database; exit 3'\n"
	h.WriteFile(t, unitDir+"looping.service", dying+"Restart=always\n", 0o644)
	h.WriteFile(t, unitDir+"unmet.service", "[Unit]\nConditionPathExists=/nowhere\n"+sleeper, 0o644)

	cause := "ConditionPathExists"
	if lab.Suite() == lab.Debian11 { // Its journal does not name the condition.
		cause = "skipped"
	}
	fails(t, s, `service("unmet", running = True)`, "unmet.service is not up", cause)
	fails(t, s, `service("looping", running = True)`, "looping.service is not up", "no such database")

	// By now it has hit its start limit, which must not stand in the way.
	h.Await(t, "systemctl is-failed looping")
	h.Run(t, "touch /run/fixed")
	converges(t, s, `service("looping", running = True)`)
}

func TestAGuardedStopOfSshdIsUndone(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	fails(t, s, `service("ssh", running = False, enabled = False)`, "reverted")
	wantOutput(t, h, "systemctl is-active ssh; systemctl is-enabled ssh", "active\nenabled")
}
