- name: is enabled and started under its canonical name, and a start serves as the refresh
  resource: {service: mysql, running: true, enabled: true}
  refresh: restart
  observed: ['unit {id: "mariadb.service" file_state: "disabled" active_state: "inactive" sub_state: "dead"}']
  changes: ["enabled: disabled -> true", "running: inactive (dead) -> true"]
  operations: ['change_unit {name: "mariadb.service" action: UNIT_ACTION_ENABLE}', 'change_unit {name: "mariadb.service" action: UNIT_ACTION_START}']
- name: is not enabled by a link that ends with this boot
  resource: {service: a, enabled: true}
  observed: ['unit {id: "a.service" file_state: "enabled-runtime"}']
  changes: ["enabled: enabled-runtime -> true"]
  operations: ['change_unit {name: "a.service" action: UNIT_ACTION_ENABLE}']
- name: counts as enabled if static and pulled in
  resource: {service: a, enabled: true}
  observed: ['unit {id: "a.service" file_state: "static" wanted: true}']
- name: explains that a static unit cannot be enabled
  resource: {service: a, enabled: true}
  observed: ['unit {id: "a.service" file_state: "static"}']
  error: a.service is static, so it cannot be enabled
  missing: true
- name: is not unmasked unasked
  resource: {service: a, running: true}
  observed: ['unit {id: "a.service" file_state: "masked-runtime"}']
  error: say masked = False
  missing: true
- name: is stopped before it is masked
  resource: {service: a, running: false, masked: true}
  observed: ['unit {id: "a.service" file_state: "static" active_state: "activating" sub_state: "auto-restart"}']
  changes: ["running: activating (auto-restart) -> false", "masked: static -> true"]
  operations: ['change_unit {name: "a.service" action: UNIT_ACTION_STOP}', 'change_unit {name: "a.service" action: UNIT_ACTION_MASK}']
- name: names what can start it again
  resource: {service: a, running: false}
  refresh: restart
  observed: ['unit {id: "a.service" file_state: "static" active_state: "inactive" triggers: "a.socket"}']
  notes: [a.socket can start it again]
- name: is reloaded under guard if it is sshd
  resource: {service: ssh}
  refresh: reload
  observed: ['unit {id: "ssh.service" file_state: "enabled" active_state: "active"}']
  changes: ["refresh: -> reload"]
  operations: ['change_unit {name: "ssh.service" action: UNIT_ACTION_RELOAD}']
  guard: true
- name: is not started by a refresh
  resource: {service: a}
  refresh: restart
  observed: ['unit {id: "a.service" file_state: "enabled" active_state: "inactive"}']
- name: counts as running if it is a oneshot that has run
  resource: {service: a, running: true}
  observed: ['unit {id: "a.service" file_state: "enabled" active_state: "inactive" oneshot: true completed: true}']
- name: is stopped and disabled by not existing
  resource: {service: a, running: false, enabled: false}
  observed: ['unit {id: "a.service" load_state: "not-found" active_state: "inactive"}']
- name: may yet be installed
  resource: {service: a.b, running: true}
  observed: ['unit {load_state: "not-found"}']
  error: no unit a.b.service
  missing: true
- {name: is no bare template, resource: {service: getty@, running: true}, invalid: is a template}
- {name: is no pattern, resource: {service: "a*"}, invalid: not the name of a unit}
- {name: cannot run masked, resource: {service: a, running: true, masked: true}, invalid: neither running nor enabled}
- name: does not miss a refresh that comes while it starts
  resource: {service: a}
  refresh: reload
  observed: ['unit {id: "a.service" file_state: "enabled" active_state: "activating"}']
  changes: ["refresh: -> restart"]
  operations: ['change_unit {name: "a.service" action: UNIT_ACTION_RESTART}']
- name: is restarted under guard if it runs the network
  resource: {service: networking}
  refresh: restart
  observed: ['unit {id: "networking.service" file_state: "enabled" active_state: "active"}']
  changes: ["refresh: -> restart"]
  operations: ['change_unit {name: "networking.service" action: UNIT_ACTION_RESTART}']
  guard: true
- name: forgets the failure of a unit that is to be stopped
  resource: {service: a, running: false}
  observed: ['unit {id: "a.service" load_state: "not-found" active_state: "failed" sub_state: "failed"}']
  changes: ["running: failed (failed) -> false"]
  operations: ['change_unit {name: "a.service" action: UNIT_ACTION_RESET_FAILED}']
- name: loses the links that outlived its file
  resource: {service: a, enabled: false}
  observed: ['unit {id: "a.service" load_state: "not-found" active_state: "inactive" links: "/etc/systemd/system/x.target.wants/a.service"}']
  changes: ["link: /etc/systemd/system/x.target.wants/a.service -> absent"]
  operations: ['change_path {path: "/etc/systemd/system/x.target.wants/a.service" expect {type: LINK} absent: true}']
- name: gets the links of the unit file that is about to be written
  resource: {service: a, enabled: true}
  others:
    - {file: /etc/systemd/system/a.service, content: "[Install]\nWantedBy=new.target \\\n# why\n  kept.target\n"}
    - {symlink: /etc/systemd/system/own.target.wants/a.service, target: ../a.service}
  observed:
    - >-
      unit {id: "a.service" file_state: "enabled" files {path: "/etc/systemd/system/a.service" content: "[Install]\nWantedBy=old.target"}
      links: ["/etc/systemd/system/old.target.wants/a.service", "/etc/systemd/system/kept.target.wants/a.service", "/etc/systemd/system/own.target.wants/a.service"]}
  changes: ["link: -> /etc/systemd/system/new.target.wants/a.service", "link: /etc/systemd/system/old.target.wants/a.service -> absent"]
  operations:
    - 'change_path {path: "/etc/systemd/system/new.target.wants/a.service" symlink: "/etc/systemd/system/a.service"}'
    - 'change_path {path: "/etc/systemd/system/old.target.wants/a.service" expect {type: LINK} absent: true}'
- name: gains a link from a drop-in, and keeps the others if it is a package's
  resource: {service: a@x, enabled: true}
  observed:
    - >-
      unit {id: "a@x.service" file_state: "enabled" links: "/etc/systemd/system/theirs.target.wants/a@x.service"
      files {path: "/lib/systemd/system/a@.service" content: "[Install]\nWantedBy=old.target\n[Unit]\nWantedBy=no.target"}
      files {path: "/etc/systemd/system/a@.service.d/b.conf" content: "[Install]\nWantedBy=\nRequiredBy = b@%i.service"}}
  changes: ["link: -> /etc/systemd/system/b@x.service.requires/a@x.service"]
  operations: ['change_path {path: "/etc/systemd/system/b@x.service.requires/a@x.service" symlink: "/lib/systemd/system/a@.service"}']
- name: shows that a socket's restart stops its service
  resource: {service: a.socket}
  refresh: restart
  observed: ['unit {id: "a.socket" file_state: "enabled" active_state: "active" holders: "a.service"}']
  changes: ["refresh: -> restart", "service: -> stop and start a.service"]
  operations: ['change_unit {name: "a.socket" action: UNIT_ACTION_RESTART}']
- name: restarts when a task says so
  resource: {service: a, restart: true, once: true}
  observed: ['unit {id: "a.service" load_state: "loaded" active_state: "active"}']
  changes: ["refresh: -> restart"]
  operations: ['change_unit {name: "a.service" action: UNIT_ACTION_RESTART}']
- {name: does not restart in every apply, resource: {service: a, restart: true}, invalid: only a task may say it}
