- name: leaves a missing path missing, whoever is to own it
  resource: {permissions: /srv/f, owner: nobody-yet, mode: go-w}
  observed: ['path {path: "/srv/f"}', 'owner {}']
- name: takes away only what it names
  resource: {permissions: /srv/f, mode: "go-w,a-s"}
  observed: ['path {path: "/srv/f" type: FILE mode: 06773}', 'owner {}']
  changes: ["mode: 6773 -> 0751"]
  operations: ['change_path {path: "/srv/f" expect {type: FILE} metadata {mode: 0751}}']
- name: takes a directory too
  resource: {permissions: /srv/d, owner: root, mode: "u=rwX,go="}
  observed: ['path {path: "/srv/d" type: DIR mode: 02664 uid: 7 owner: "app"}', 'owner {uid: 0}']
  changes: ["owner: app -> root", "mode: 2664 -> 2700"]
  operations: ['change_path {path: "/srv/d" expect {type: DIR} metadata {uid: 0 mode: 02700}}']
- name: does not go through a link unasked
  resource: {permissions: /srv/f, mode: go-w}
  observed: ['path {path: "/srv/f" type: LINK target: "/etc/shadow"}', 'owner {}']
  error: say follow = True
- name: sits beside an edit, and a file whose mode it accepts
  resource: {permissions: /srv/f, mode: go-w}
  others: [{file: /srv/f, mode: "0644"}, {line: x, path: /srv/f, line: x}]
  observed: ['path {path: "/srv/f" type: FILE mode: 0644}', 'owner {}']
- name: conflicts with a file that wants what it takes away
  resource: {permissions: /srv/f, mode: go-w}
  others: [{file: /srv/f, mode: g+w}]
  conflict: would undo each other's changes
- name: must manage something
  resource: {permissions: /srv/f}
  invalid: needs mode, owner or group
- name: leaves a group that it accepts
  resource: {permissions: /srv/f, group: shadow, accept_groups: [root]}
  others: [{file: /srv/f, group: root}]
  observed: ['path {path: "/srv/f" type: FILE group: "root"}', 'owner {gid: 42}']
- name: replaces any other group
  resource: {permissions: /srv/f, group: shadow, accept_groups: [root]}
  observed: ['path {path: "/srv/f" type: FILE gid: 100 group: "users"}', 'owner {gid: 42}']
  changes: ["group: users -> shadow"]
  operations: ['change_path {path: "/srv/f" expect {type: FILE} metadata {gid: 42}}']
- name: accepts groups only beside one that it wants
  resource: {permissions: /srv/f, mode: go-w, accept_groups: [root]}
  invalid: needs group
- name: holds the files of a directory, to the mode of their own resource if they have one
  resource: {permissions: /srv/d, owner: root, mode: go-w, entries: true}
  others: [{file: /srv/d/own, mode: "0600"}]
  observed:
    - >-
      path {path: "/srv/d" type: DIR mode: 0755 entries {path: "fine" type: FILE mode: 0644} entries {path: "link" type: LINK mode: 0777}
      entries {path: "open" type: FILE mode: 0777 uid: 7} entries {path: "own" type: FILE mode: 0666}}
    - 'owner {uid: 0}'
  changes: ["owner: 7 on /srv/d/open -> root", "mode: 0777 on /srv/d/open -> 0755", "mode: 0666 on /srv/d/own -> 0600"]
  operations:
    - 'change_path {path: "/srv/d/open" expect {type: FILE} metadata {uid: 0 mode: 0755}}'
    - 'change_path {path: "/srv/d/own" expect {type: FILE} metadata {uid: 0 mode: 0600}}'
- name: does not fight a file in its directory
  resource: {permissions: /srv/d, mode: go-w, entries: true}
  others: [{file: /srv/d/f, mode: "0664"}]
  observed: ['path {path: "/srv/d" type: DIR mode: 0755 entries {path: "f" type: FILE mode: 0664}}', 'owner {}']
  error: file[/srv/d/f] wants an owner or a mode
- name: does not have cron obey a file that others could write
  resource: {permissions: /etc/crontab, owner: root, mode: go-w}
  observed: ['path {path: "/etc/crontab" type: FILE mode: 0664}', 'owner {uid: 0}']
  ineffective: cron ignores /etc/crontab
- name: mends all but the entry that sudo ignores
  resource: {permissions: /etc/sudoers.d, owner: root, mode: go-w, entries: true}
  observed:
    - 'path {path: "/etc/sudoers.d" type: DIR mode: 0755 entries {path: "obeyed" type: FILE mode: 0660} entries {path: "planted" type: FILE mode: 0440 uid: 7}}'
    - 'owner {uid: 0}'
  changes: ["mode: 0660 on /etc/sudoers.d/obeyed -> 0640"]
  operations: ['change_path {path: "/etc/sudoers.d/obeyed" expect {type: FILE} metadata {uid: 0 mode: 0640}}']
  guard: true
  ineffective: sudo ignores /etc/sudoers.d/planted
- name: does not have cron obey a crontab that others could write
  resource: {permissions: /var/spool/cron/crontabs/root, mode: "0600"}
  observed: ['path {path: "/var/spool/cron/crontabs/root" type: FILE mode: 0666}', 'owner {}']
  ineffective: cron ignores /var/spool/cron/crontabs/root
