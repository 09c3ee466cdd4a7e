- name: waits for a refresh
  resource: {reboot: r, on_refresh: true}
- name: reboots when refreshed
  resource: {reboot: r, on_refresh: true}
  refresh: restart
  changes: ["boot: current -> new"]
  operations: &reboot ['run {command {argv: ["/bin/sh", "-c", "\n[ -d /run/systemd/system ] || exec reboot\nsaid=$(systemctl reboot 2>&1) || case $(systemctl is-system-running) in\ninitializing | starting | running | degraded | maintenance) echo \"$said\"; exit 1 ;;\nesac"]}}']
- name: reboots a node that asks for it
  resource: {reboot: r, if_needed: true}
  observed: ['path {type: FILE}', 'command {stdout: "asker libc6\nasker dbus\nasker libc6\n"}']
  changes: ["boot: current -> new"]
  notes: ["/run/reboot-required exists, for dbus, libc6"]
  operations: *reboot
- name: needs both of its conditions
  resource: {reboot: r, if_needed: true, on_refresh: true}
  refresh: restart
  observed: ['path {}', 'command {}']
- name: is not verified
  resource: {reboot: r, if_needed: true}
  verifying: true
  observed: ['path {type: FILE}', 'command {}']
- {name: needs a condition, resource: {reboot: r}, invalid: would happen every time}
- name: needs none in a task
  resource: {reboot: r, once: true}
  changes: ["boot: current -> new"]
  operations: *reboot
