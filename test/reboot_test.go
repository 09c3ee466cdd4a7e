package test

import (
	"os"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

func TestARunRebootsAHostOnceAndGoesOn(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	site := l.Site(t, map[string]string{
		"data/nodes/h1.yaml":       "role: boot\n",
		"data/roles/boot.yaml":     "modules: [boot]\n",
		"modules/boot/module.yaml": "description: Reboots.\n",
		"modules/boot/main.star": `
def resources(config, node):
    options = file("/etc/options", content = "one\n")
    reboot("options", on_refresh = True, subscribe = [options])
    reboot("updates", if_needed = True)
    command("note the boot", run = "cat /proc/sys/kernel/random/boot_id >/run/seen", creates = "/run/seen")
`,
	})
	// Every boot asks for another, and leaves systemd degraded.
	h.WriteFile(t, "/etc/systemd/system/asks.service",
		"[Service]\nType=oneshot\nExecStart=sh -c 'touch /run/reboot-required; false'\n[Install]\nWantedBy=multi-user.target\n", 0o644)
	h.Run(t, "systemctl enable asks")

	first := h.BootID(t)
	site.Suilctl(t, "plan").Want(t, 0, "reboot[options]", "reboot[updates]")
	site.Suilctl(t, "apply", "--yes").Want(t, 0, "a reboot did not end this need")
	second := h.BootID(t)
	if seen := strings.TrimSpace(h.ReadFile(t, "/run/seen")); second == first || seen != second {
		t.Fatalf("the boot was %s and is %s, and the catalogue went on in %s", first, second, seen)
	}
	site.Suilctl(t, "apply", "--yes").Want(t, 0, "a reboot did not end this need")
	if h.BootID(t) != second {
		t.Fatal("the host was rebooted again for a need that no reboot ends")
	}

	// The server dies while the host is down.
	h.Run(t, "systemctl disable asks; rm /etc/options")
	h.KeepDown()
	apply := site.Command(t, testbin.Suilctl, "apply", "--yes")
	if err := apply.Start(); err != nil {
		t.Fatal(err)
	}
	h.AwaitDown(t)
	if err := apply.Process.Signal(os.Kill); err != nil {
		t.Fatal(err)
	}
	_ = apply.Wait() // It was killed.
	h.PowerOn(t)
	third := h.BootID(t)
	site.Suilctl(t, "apply", "--yes").Want(t, 0)
	if h.BootID(t) != third {
		t.Fatal("the host was rebooted again for a debt that was paid")
	}

	checkAptUpgrades(t, h, site)
	const started = "systemctl show --value --property InvocationID cron"
	before := h.Run(t, started)
	site.Suilctl(t, "task", "run", "services.restart", "h1", "--yes", "--param", "unit=cron").Want(t, 0)
	if h.Run(t, started) == before {
		t.Error("cron was not restarted")
	}
	h.AssertNoTrace(t)
}
