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
- name: is installed without what it recommends
  resource: {package: a, recommends: false}
  observed: ['package {}']
  changes: ["state: absent -> present"]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_INSTALL recommends: false}}']
- name: is purged
  resource: {package: a, state: absent, purge: true}
  observed: ['package {installed {version: "1"}}']
  changes: ["state: present -> absent", "configuration: present -> purged"]
  notes: ["no copy is kept of what a purge deletes, which for some packages includes their data"]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_REMOVE purge: true}}']
- name: loses the configuration that a removal left
  resource: {package: a, state: absent, purge: true}
  observed: ['package {configuration_left: true}']
  changes: ["configuration: present -> purged"]
  notes: ["no copy is kept of what a purge deletes, which for some packages includes their data"]
  operations: ['change_packages {changes {name: "a" purge: true}}']
- name: keeps that configuration without purge
  resource: {package: a, state: absent}
  observed: ['package {configuration_left: true}']
- name: is only removed by dnf, which has no purge
  resource: {package: a, state: absent, purge: true}
  observed: ['package {manager: PACKAGE_MANAGER_DNF installed {version: "1"}}']
  changes: ["state: present -> absent"]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_REMOVE}}']
- name: cannot be purged and present
  resource: {package: a, purge: true}
  invalid: 'purge: needs state "absent"'
- name: moves to the version of its file
  resource: {package: a, source: a_2.deb}
  observed: ['package {manager: PACKAGE_MANAGER_APT installed {version: "1"}}']
  changes: ["version: 1 -> 2", file]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_INSTALL version: "2" file {sha256: "9812ef0d91e171ac1892e8c8929a620f23c91e1b232bd18e7c2f08a1f4027d03"}}}']
- name: comes from its file though another package provides the name
  resource: {package: a, source: a_2.deb}
  observed: ['package {manager: PACKAGE_MANAGER_APT providers {name: "b"}}']
  changes: ["state: absent -> present", "version: -> 2", file]
  operations: ['change_packages {changes {name: "a" action: PACKAGE_ACTION_INSTALL version: "2" file {sha256: "9812ef0d91e171ac1892e8c8929a620f23c91e1b232bd18e7c2f08a1f4027d03"}}}']
- name: is not sent its file if it has that version
  resource: {package: a, source: a_2.deb}
  observed: ['package {manager: PACKAGE_MANAGER_APT installed {version: "2"}}']
- name: takes a file's missing epoch for 0
  resource: {package: a, source: a_2.deb}
  observed: ['package {manager: PACKAGE_MANAGER_APT installed {version: "1:2"}}']
  error: is a downgrade
- name: refuses the file of another package
  resource: {package: a, source: b_2.deb}
  error: the file holds the package "b"
- name: refuses the file of another version
  resource: {package: a, version: "3", source: a_2.deb}
  error: holds version 2, not 3
- name: refuses the file of another family
  resource: {package: a, source: a_2-1.rpm}
  observed: ['package {manager: PACKAGE_MANAGER_APT}']
  error: installs .deb files, not .rpm
- name: needs the hash of a download
  resource: {package: a, url: "http://127.0.0.1/a.deb"}
  invalid: "sha256: is required"
- name: cannot follow the latest version of a file
  resource: {package: a, source: a_2.deb, state: latest}
  invalid: comes from a file
