- name: is made
  resource: {group: ops, gid: 2000, system: true}
  observed: ['group {}']
  changes: ["state: absent -> present", "gid: -> 2000"]
  operations: ['run {command {argv: ["groupadd", "--gid", "2000", "--system", "--", "ops"]} undo {argv: ["groupdel", "--", "ops"]}}']
- name: gets no number that is declared for another
  resource: {group: ops, system: true}
  others: [{group: web, gid: 998}]
  observed: ['group {}']
  changes: ["state: absent -> present"]
  operations: ['run {command {argv: ["groupadd", "--key", "SYS_GID_MIN=101", "--key", "SYS_GID_MAX=997", "--system", "--", "ops"]} undo {argv: ["groupdel", "--", "ops"]}}']
- name: is renumbered, under guard if the login is a member
  resource: {group: ops, gid: 7}
  logins: [admin]
  observed: ['group {exists: true gid: 8 members: "admin"}']
  changes: ["gid: 8 -> 7"]
  notes: [files of group 8 keep that number]
  operations: ['run {command {argv: ["groupmod", "--gid", "7", "--", "ops"]} undo {argv: ["groupmod", "--gid", "8", "--", "ops"]}}']
  guard: true
- name: does not shadow a directory's
  resource: {group: ops}
  observed: ['group {exists: true directory: true gid: 8}']
- name: cannot change a directory's
  resource: {group: ops, gid: 7}
  observed: ['group {exists: true directory: true gid: 8}']
  error: its gid must be changed there
- name: does not take sudo from the login
  resource: {group: sudo, state: absent}
  logins: [admin]
  observed: ['group {exists: true members: "admin"}']
  error: would lose its right to sudo
- {name: is no number, resource: {group: "100"}, invalid: not the name}
- {name: has a gid in range, resource: {group: a, gid: -1}, invalid: must be from 0}
- name: cannot move to a gid that is taken
  resource: {group: ops, gid: 27}
  observed: ['group {exists: true gid: 2000 gid_holder: "sudo"}']
  error: gid 27 is taken by the group sudo
  missing: true
- name: cannot go while it is a primary group
  resource: {group: ops, state: absent}
  observed: ['group {exists: true gid: 2000 primary_of: "ann"}']
  error: the primary group of ann
  missing: true
