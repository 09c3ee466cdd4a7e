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
