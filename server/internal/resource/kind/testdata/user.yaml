- name: is made for keys only, in groups that the catalogue makes first
  resource: {user: ann, uid: 2001, groups: [ops], shell: /bin/bash}
  others: [{group: ops}, {group: ann}]
  observed: ['user {}', 'group {}', 'group {}']
  changes: ["state: absent -> present", "uid: -> 2001", "shell: -> /bin/bash", "groups: -> ops"]
  operations:
    - >-
      run {command {argv: ["useradd", "--password", "*", "--uid", "2001", "--shell", "/bin/bash", "--gid", "ann", "--groups", "ops", "--create-home", "--", "ann"]}
      undo {argv: ["userdel", "--force", "--", "ann"]}}
- name: waits for a group that nothing declares
  resource: {user: ann, groups: [docker]}
  observed: ['user {}', 'group {}', 'group {}']
  error: no group "docker"
  missing: true
- name: has only what differs changed
  resource: {user: ann, uid: 1000, group: 100, home: /home/ann, shell: /bin/bash}
  observed: ['user {exists: true uid: 1000 gid: 100 group: "users" home: "/home/ann" shell: "/bin/sh"}', 'group {exists: true gid: 100}']
  changes: ["shell: /bin/sh -> /bin/bash"]
  operations: ['run {command {argv: ["usermod", "--shell", "/bin/bash", "--", "ann"]} undo {argv: ["usermod", "--shell", "/bin/sh", "--", "ann"]}}']
- name: stays in groups that are not listed
  resource: {user: ann, groups: [docker]}
  observed: ['user {exists: true groups: "sudo"}', 'group {}', 'group {exists: true}']
  changes: ["groups: sudo -> sudo, docker"]
  operations: ['run {command {argv: ["gpasswd", "--add", "ann", "--", "docker"]} undo {argv: ["gpasswd", "--delete", "ann", "--", "docker"]}}']
- name: leaves them on request
  resource: {user: ann, groups: [], exclusive_groups: true}
  observed: ['user {exists: true groups: "sudo"}', 'group {}']
  changes: ["groups: sudo ->"]
  operations: ['run {command {argv: ["gpasswd", "--delete", "ann", "--", "sudo"]} undo {argv: ["gpasswd", "--add", "ann", "--", "sudo"]}}']
- name: does not leave sudo if it is the login
  resource: {user: ann, groups: [], exclusive_groups: true}
  logins: [ann]
  observed: ['user {exists: true groups: "sudo"}', 'group {}']
  error: would lose its right to sudo
- name: gets its password on stdin, under guard if it is the login
  resource: {user: ann, password_hash: $6$new}
  logins: [ann]
  observed: ['user {exists: true password_hash: "$6$old"}', 'group {}']
  changes: ["password_hash: ->"]
  operations: ['run {command {argv: ["chpasswd", "--encrypted"] stdin: "ann:$6$new\n"} undo {argv: ["chpasswd", "--encrypted"] stdin: "ann:$6$old\n"}}']
  guard: true
- name: cannot change a directory's
  resource: {user: ann, shell: /bin/bash}
  observed: ['user {exists: true directory: true shell: "/bin/sh"}', 'group {}']
  error: its shell must be changed there
- name: is removed
  resource: {user: ann, state: absent}
  observed: ['user {exists: true uid: 1000 home: "/home/ann"}']
  changes: ["state: present -> absent"]
  notes: [its processes are ended and its crontab is removed; /home/ann stays]
  operations: ['remove_user {name: "ann"}']
- name: is not removed if it is the login
  resource: {user: ann, state: absent}
  logins: [ann]
  observed: ['user {exists: true uid: 1000}']
  error: log in as another
- name: is not removed if it is root by another name
  resource: {user: toor, state: absent}
  observed: ['user {exists: true}']
  error: has uid 0
- {name: takes no plain password, resource: {user: ann, password_hash: hunter2}, invalid: is not a hash}
- {name: takes no second line for chpasswd, resource: {user: ann, password_hash: "$6$a\nroot:$6$b"}, invalid: is not a hash}
- {name: takes no second field, resource: {user: ann, comment: "a:b"}, invalid: colon}
- {name: takes no two groups as one, resource: {user: ann, groups: ["a,sudo"]}, invalid: not the name}
