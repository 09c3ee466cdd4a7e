- name: is made for keys only, in groups that the catalogue makes first
  resource: {user: ann, uid: 2001, groups: [ops], shell: /bin/bash}
  others: [{group: ops}, {group: ann}]
  observed: ['user {}', 'group {}', 'group {}']
  changes: ["state: absent -> present", "uid: -> 2001", "shell: -> /bin/bash", "groups: -> ops"]
  operations:
    - >-
      run {command {argv: ["useradd", "--password", "*", "--uid", "2001", "--shell", "/bin/bash", "--gid", "ann", "--groups", "ops", "--create-home", "--", "ann"]}
      undo {argv: ["userdel", "--force", "--", "ann"]}}
- name: brings the group of its name, which it may list
  resource: {user: ann, group: ann, groups: [ann, adm]}
  observed: ['user {}', 'group {}', 'group {}', 'group {exists: true}']
  changes: ["state: absent -> present", "group: -> ann", "groups: -> ann, adm"]
  operations:
    - 'run {command {argv: ["useradd", "--password", "*", "--user-group", "--groups", "adm", "--create-home", "--", "ann"]} undo {argv: ["userdel", "--force", "--", "ann"]}}'
    - 'run {command {argv: ["gpasswd", "--add", "ann", "--", "ann"]} undo {argv: ["gpasswd", "--delete", "ann", "--", "ann"]}}'
- name: gets no number that is declared, owns files or is a leaver's
  resource: {user: ann}
  others: [{user: deploy, uid: 1003}, {user: leaver, state: absent}]
  observed:
    - >-
      user {numbers {login_defs: "UID_MAX 9999\n" users {key: 1000 value: "admin"} users {key: 1001 value: "leaver"}
      user_paths {key: 1000 value: "/home/admin"} user_paths {key: 1001 value: "/home/leaver"} user_paths {key: 2000 value: "/srv/old"}}}
    - 'group {}'
  changes: ["state: absent -> present"]
  operations:
    - >-
      run {command {argv: ["useradd", "--password", "*", "--key", "UID_MIN=1004", "--key", "UID_MAX=1999", "--key", "GID_MIN=1004", "--key", "GID_MAX=1999",
      "--user-group", "--create-home", "--", "ann"]} undo {argv: ["userdel", "--force", "--", "ann"]}}
- name: comes back with the numbers of its old home
  resource: {user: ann}
  observed:
    - 'user {wanted_home {path: "/home/ann" directory: true uid: 1001 mode: 0750} numbers {user_paths {key: 1001 value: "/home/ann"} group_paths {key: 1005 value: "/home/ann"}}}'
    - 'group {}'
  changes: ["state: absent -> present", "uid: -> 1001"]
  notes: ["it takes the uid of /home/ann, which no account has, and so gets the files and any keys in there"]
  operations:
    - >-
      run {command {argv: ["useradd", "--password", "*", "--uid", "1001", "--key", "GID_MIN=1005", "--key", "GID_MAX=1005", "--user-group", "--create-home", "--", "ann"]}
      undo {argv: ["userdel", "--force", "--", "ann"]}}
- name: does not take a uid that a directory gives to another
  resource: {user: ann}
  observed:
    - 'user {wanted_home {path: "/home/ann" directory: true uid: 1001 mode: 0750} uid_holder: "remote"}'
    - 'group {}'
  changes: ["state: absent -> present"]
  notes: ["/home/ann holds others' files, so it keeps its owner, uid 1001"]
  operations:
    - >-
      run {command {argv: ["useradd", "--password", "*", "--user-group", "--create-home", "--", "ann"]}
      undo {argv: ["userdel", "--force", "--", "ann"]}}
- name: does not take a system uid from a home
  resource: {user: ann}
  observed:
    - 'user {wanted_home {path: "/home/ann" directory: true uid: 120 mode: 0750}}'
    - 'group {}'
  changes: ["state: absent -> present"]
  notes: ["/home/ann holds others' files, so it keeps its owner, uid 120"]
  operations:
    - >-
      run {command {argv: ["useradd", "--password", "*", "--user-group", "--create-home", "--", "ann"]}
      undo {argv: ["userdel", "--force", "--", "ann"]}}
- name: leaves a directory that is empty on purpose
  resource: {user: ann, system: true, home: /var/empty}
  observed: ['user {wanted_home {path: "/var/empty" directory: true empty: true mode: 0755}}', 'group {}']
  changes: ["state: absent -> present", "home: -> /var/empty"]
  notes: ["/var/empty is shared, so it keeps its owner, uid 0"]
  operations:
    - >-
      run {command {argv: ["useradd", "--password", "*", "--home-dir", "/var/empty", "--user-group", "--system", "--create-home", "--", "ann"]}
      undo {argv: ["userdel", "--force", "--", "ann"]}}
- name: is not made if its keys could have no home
  resource: {user: ann, home: /nonexistent}
  others: [{authorized_keys: ann, keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB]}]
  observed: ['user {}', 'group {}']
  error: need a home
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
  observed: ['user {exists: true uid: 1000 home: "/home/ann"}', 'path {}', 'path {}']
  changes: ["state: present -> absent"]
  notes: [its processes are ended and its crontab is removed; /home/ann stays]
  operations: ['remove_user {name: "ann"}']
- name: is not removed if it is the login
  resource: {user: ann, state: absent}
  logins: [ann]
  observed: ['user {exists: true uid: 1000}', 'path {}', 'path {}']
  error: log in as another
- name: is not removed if it is root by another name
  resource: {user: toor, state: absent}
  observed: ['user {exists: true}', 'path {}', 'path {}']
  error: has uid 0
- {name: takes no plain password, resource: {user: ann, password_hash: hunter2}, invalid: is not a hash}
- {name: takes no second line for chpasswd, resource: {user: ann, password_hash: "$6$a\nroot:$6$b"}, invalid: is not a hash}
- {name: takes no second field, resource: {user: ann, comment: "a:b"}, invalid: colon}
- {name: takes no two groups as one, resource: {user: ann, groups: ["a,sudo"]}, invalid: not the name}
- name: has only the ageing that differs changed, and says that the password expires
  resource: {user: ann, password_max_days: 90, password_warn_days: 7, expires: "2030-12-31"}
  observed: ['user {exists: true ageing {password_age: 91 max_days: 99999 warn_days: 7 expires: -1}}', 'group {}']
  changes: ["password_max_days: 99999 -> 90", "expires: never -> 2030-12-31"]
  notes: ["its password is older than that, so it expires at once: a login, even by key, must then change it"]
  operations:
    - >-
      run {command {argv: ["chage", "--maxdays", "90", "--expiredate", "22279", "--", "ann"]}
      undo {argv: ["chage", "--maxdays", "99999", "--expiredate", "-1", "--", "ann"]}}
- name: refuses a day that does not exist
  resource: {user: ann, expires: "2030-02-30"}
  invalid: is not a day
- name: refuses a password that could never be changed
  resource: {user: ann, password_min_days: 10, password_max_days: 5}
  invalid: is more than password_max_days
- name: cannot have a uid that is taken
  resource: {user: ann, uid: 1000}
  observed: ['user {uid_holder: "admin"}', 'group {}']
  error: uid 1000 is taken by the user admin
  missing: true
- name: keeps a uid that it shares already
  resource: {user: ann, uid: 1000}
  observed: ['user {exists: true uid: 1000 uid_holder: "admin"}', 'group {}']
- name: keeps its uid while it has a process
  resource: {user: ann, uid: 1001}
  observed: ['user {exists: true uid: 1000 process: 77}', 'group {}']
  error: cannot change while it runs process 77
  missing: true
- name: keeps its uid if it is the login
  resource: {user: ann, uid: 1001}
  logins: [ann]
  observed: ['user {exists: true uid: 1000 process: 77}', 'group {}']
  error: log in as another
- name: says when the login will stop working
  resource: {user: ann, password_max_days: 90, expires: "2030-12-31"}
  logins: [ann]
  observed: ['user {exists: true ageing {password_age: 30 max_days: -1 expires: -1}}', 'group {}']
  guard: true
  changes: ["password_max_days: -1 -> 90", "expires: never -> 2030-12-31"]
  notes:
    - Suil logs in as ann, and is locked out from 2030-12-31
    - "Suil logs in as ann, and is locked out in 60 days unless the password is changed: PAM then refuses a login by key too"
  operations:
    - >-
      run {command {argv: ["chage", "--maxdays", "90", "--expiredate", "22279", "--", "ann"]}
      undo {argv: ["chage", "--maxdays", "-1", "--expiredate", "-1", "--", "ann"]}}
- name: foresees no lock-out from a password without a date, or an end that is lifted
  resource: {user: ann, password_max_days: 90, expires: never}
  logins: [ann]
  observed: ['user {exists: true ageing {password_age: -1 max_days: -1 expires: 22279}}', 'group {}']
  guard: true
  changes: ["password_max_days: -1 -> 90", "expires: 2030-12-31 -> never"]
  operations:
    - >-
      run {command {argv: ["chage", "--maxdays", "90", "--expiredate", "-1", "--", "ann"]}
      undo {argv: ["chage", "--maxdays", "-1", "--expiredate", "22279", "--", "ann"]}}
- name: is made without the home that it names
  resource: {user: ann, home: /srv/ann, create_home: false}
  observed: ['user {wanted_home {path: "/srv/ann" absent: true}}', 'group {}']
  changes: ["state: absent -> present", "home: -> /srv/ann"]
  operations:
    - 'run {command {argv: ["useradd", "--password", "*", "--home-dir", "/srv/ann", "--user-group", "--no-create-home", "--", "ann"]} undo {argv: ["userdel", "--force", "--", "ann"]}}'
- name: stays without that home
  resource: {user: ann, home: /srv/ann, create_home: false}
  observed: ['user {exists: true home: "/srv/ann" wanted_home {path: "/srv/ann" absent: true}}', 'group {exists: true}']
- name: cannot ask for the home that must never exist
  resource: {user: ann, home: /nonexistent, create_home: true}
  invalid: "create_home: cannot be True"
