- name: is installed, and keeps governed units from starting
  resource: {package: nginx}
  others: [{service: nginx, running: true}, {service: cron, enabled: true}, {service: x.socket, masked: true}]
  observed: ['package {}']
  changes: ["state: absent -> present"]
  operations: ['change_packages {changes {name: "nginx" action: PACKAGE_ACTION_INSTALL} suppress_units: ["nginx.service", "x.socket"]}']
- name: is left at any version
  resource: {package: a}
  observed: ['package {installed {version: "1"} held: true}']
- name: matches whatever the epoch
  resource: {package: vim, version: 7.4.160-1}
  observed: ['package {installed {version: "2:7.4.160-1"}}']
- name: matches any of several RPMs, whatever the release
  resource: {package: kernel, version: "5.14"}
  observed: ['package {manager: PACKAGE_MANAGER_DNF installed {version: "5.14-2.el9"} installed {version: "5.15-1"}}']
- name: moves up by number, not by text
  resource: {package: a, version: "1.10"}
  observed: ['package {installed {version: "1.9"}}']
  changes: ["version: 1.9 -> 1.10"]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_INSTALL version: "1.10"}}']
- name: is not downgraded without a hold
  resource: {package: a, version: 1.0~rc1}
  observed: ['package {installed {version: "1.0"}}']
  error: is a downgrade
- name: moves with its hold in one step
  resource: {package: a, version: "1", hold: true}
  observed: ['package {installed {version: "2"} held: true}']
  changes: ["version: 2 -> 1"]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_INSTALL version: "1" release: true hold: true}}']
- name: respects a hold that is not the site's
  resource: {package: a, state: absent}
  observed: ['package {installed {version: "1"} held: true}']
  error: is held, and not by this site
- name: is released
  resource: {package: a, hold: false}
  observed: ['package {installed {version: "1"} held: true}']
  changes: ["hold: true -> false"]
  operations: ['change_packages {changes {name: "a" release: true}}']
- name: follows the latest version
  resource: {package: a, state: latest}
  observed: ['package {installed {version: "1"} upgrade: "2"}']
  changes: ["version: 1 -> 2"]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_UPGRADE version: "2"}}']
- name: finishes a run of dpkg that was about another package
  resource: {package: a}
  others: [{package: b}]
  observed: ['package {installed {version: "1"} unfinished {broken: ["b", "c"]}}']
  changes: ["dpkg: interrupted at c -> finished"]
  operations: ['change_packages {changes {name: "a"} finish: true}']
- name: leaves a declared package to repair itself
  resource: {package: a}
  others: [{package: b}]
  observed: ['package {installed {version: "1"} unfinished {broken: "b"}}']
- name: is repaired when half installed
  resource: {package: a}
  observed: ['package {installed {version: "1" broken: "half-configured"}}']
  changes: ["state: half-configured -> present"]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_REPAIR}}']
- name: is removed when half installed, and names what needs it
  resource: {package: a, state: absent}
  others: [{package: b, state: absent}]
  observed: ['package {installed {version: "1" broken: "unpacked"} dependants: ["b", "c"]}']
  changes: ["state: unpacked -> absent"]
  notes: ["needed by c: the removal fails rather than take along a package that is not declared absent"]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_REMOVE}}']
- name: is satisfied by a provider, which is kept from auto-removal
  resource: {package: awk}
  observed: ['package {providers {name: "mawk" automatic: true}}']
  changes: ["installed: as a dependency -> manually"]
  notes: [provided by mawk]
  operations: ['change_packages {changes {name: "mawk" mark_manual: true}}']
- name: does not remove a provider
  resource: {package: awk, state: absent}
  observed: ['package {providers {name: "mawk"}}']
- {name: is no option, resource: {package: --purge}, invalid: not the name of a package}
- {name: is no order to remove, resource: {package: sudo-}, invalid: not the name of a package}
- {name: is no pattern, resource: {package: "php*"}, invalid: not the name of a package}
- {name: cannot be both pinned and latest, resource: {package: a, version: "1", state: latest}, invalid: cannot be given}
- name: is not removed if the login needs it
  resource: {package: sudo, state: absent}
  logins: [admin]
  observed: ['package {installed {name: "sudo" version: "1"}}']
  error: may be locked out
- name: is removed if the login can do without
  resource: {package: sudo, state: absent}
  logins: [root]
  observed: ['package {installed {name: "sudo" version: "1"}}']
  changes: ["state: present -> absent"]
  operations: ['change_packages {changes {name: "sudo" action: PACKAGE_ACTION_REMOVE}}']
