package test

import (
	"fmt"
	"testing"
)

func TestSystemdActsOnWhatUnitsDeclare(t *testing.T) {
	t.Parallel()
	n := startSolo(t)

	t.Run("a linked unit is disabled and still known", func(t *testing.T) {
		n.WriteFile(t, "/opt/linked.service", sleeper+installable, 0o644)
		n.Run(t, "systemctl -q enable /opt/linked.service")
		n.converge(t, "modules: [services]\nservices: {units: [{name: linked, enabled: no, running: yes}]}")
		n.prints(t, "find /etc/systemd -name linked.service -printf '%h %l '; systemctl is-active linked", "/etc/systemd/system /opt/linked.service active")
	})

	t.Run("removed units leave no link and no failure", func(t *testing.T) {
		n.WriteFile(t, unitDir+"dangling.service", sleeper+installable+"Alias=nickname.service\n", 0o644)
		n.WriteFile(t, "/etc/systemd/system/broken.service", "[Service]\nType=oneshot\nExecStart=/bin/false\n", 0o644)
		n.WriteFile(t, unitDir+"grumpy.service", sleeper+"ExecStop=/bin/false\n", 0o644)
		n.Run(t, "systemctl -q enable dangling; rm "+unitDir+"dangling.service; systemctl daemon-reload; systemctl start grumpy; ! systemctl start broken")
		n.converge(t, `
modules: [services]
services:
  units: [{name: dangling, enabled: no}, {name: broken, state: absent}, {name: linked, state: absent}, {name: grumpy, running: no}]`)
		n.prints(t, "(find /etc/systemd -ls; systemctl --failed) | grep -E 'dangling|broken|linked|grumpy' || ls /opt", "linked.service")
	})

	t.Run("links follow the install section", func(t *testing.T) {
		const data = `
modules: [services]
services:
  units: [{name: moved, enabled: yes, unit: {Service: {ExecStart: /bin/true}, Install: %s}}]`
		n.converge(t, fmt.Sprintf(data, "{WantedBy: graphical.target, Alias: before.service}"))
		n.converge(t, fmt.Sprintf(data, "{WantedBy: multi-user.target, Alias: after.service}"))
		n.prints(t, "cd /etc/systemd/system; find . -lname '*/moved.service' | sort", "./after.service ./multi-user.target.wants/moved.service")
	})

	t.Run("a socket changes while its service runs", func(t *testing.T) {
		const data = `
modules: [services]
services:
  units:
    - {name: app, running: yes, unit: {Service: {ExecStart: sleep infinity}}}
    - {name: helper, running: yes, unit: {Unit: {Requires: app.service}, Service: {ExecStart: sleep infinity}}}
    - {name: app.socket, running: yes, unit: {Socket: {ListenStream: %d}}}`
		n.converge(t, fmt.Sprintf(data, 7001))
		n.site.Write(t, "data/nodes/h1.yaml", fmt.Sprintf(data, 7002))
		n.site.Suilctl(t, "plan").Want(t, 0, "stop and start app.service")
		n.converge(t, fmt.Sprintf(data, 7002))
		n.prints(t, `systemctl is-active app.socket app helper; ss -Htlnp | grep sleep | grep -o ':700.'`, "active active active :7002")
	})
}
