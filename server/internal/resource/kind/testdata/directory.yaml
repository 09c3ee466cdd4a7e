- name: is created
  resource: {directory: /d, mode: "2775"}
  observed: ['path {path: "/d"}', 'owner {}']
  changes: ["state: absent -> present", "mode: -> 2775"]
  operations: ['change_path {path: "/d" metadata {mode: 02775} directory: true}']
- name: purges only what nothing manages
  resource: {directory: /d, purge: true}
  others: [{file: /d/kept}, {file: /d/deep/kept}, {line: x, path: /d/edited, line: x}]
  observed:
    - >-
      path {path: "/d" type: DIR entries: [{path: "deep" type: DIR}, {path: "edited" type: FILE}, {path: "kept" type: FILE},
      {path: "link" type: LINK}, {path: "sub" type: DIR}]}
    - owner {}
  changes: ["entry: /d/link -> absent"]
  notes: ["/d/sub is not purged: it is a directory, and recursive is not set"]
  operations: ['change_path {path: "/d/link" expect {type: LINK} absent: true}']
- name: purges only its own names in a shared directory
  resource: {directory: /d, purge: true, purge_match: suil-*}
  observed: ['path {path: "/d" type: DIR entries: [{path: "other" type: FILE}, {path: "suil-old" type: FILE}]}', 'owner {}']
  changes: ["entry: /d/suil-old -> absent"]
  operations: ['change_path {path: "/d/suil-old" expect {type: FILE} absent: true}']
- name: purges a tree deepest first and spares mounts
  resource: {directory: /d, purge: true, recursive: true}
  observed:
    - >-
      path {path: "/d" type: DIR entries: [{path: "a" type: DIR}, {path: "a/f" type: FILE},
      {path: "b" type: DIR}, {path: "b/f" type: FILE}, {path: "b/m" type: DIR mount_point: true}]}
    - owner {}
  changes: ["entry: /d/a/f -> absent", "entry: /d/a -> absent"]
  notes: ["/d/b is not purged: something is mounted on or under it"]
  operations:
    - 'change_path {path: "/d/a/f" expect {type: FILE} absent: true}'
    - 'change_path {path: "/d/a" expect {type: DIR} absent: true}'
- name: is not removed with what it holds unless recursive
  resource: {directory: /d, state: absent}
  observed: ['path {path: "/d" type: DIR entries {path: "f" type: FILE}}', 'owner {}']
  error: say recursive = True
- name: is not removed from over a mount
  resource: {directory: /d, state: absent, recursive: true}
  observed: ['path {path: "/d" type: DIR entries {path: "m" type: DIR mount_point: true}}', 'owner {}']
  error: unmount it first
- name: is not removed from over a managed file
  resource: {directory: /d, state: absent, recursive: true}
  others: [{file: /d/f}]
  observed: ['path {path: "/d" type: DIR}', 'owner {}']
  error: other resources manage
- {name: refuses an empty variable at the end, resource: {directory: /srv/, state: absent}, invalid: has an empty part}
- {name: refuses the root, resource: {directory: /, purge: true}, invalid: has an empty part}
- name: stays missing if it is not to be created
  resource: {directory: /d, create: false, purge: true}
  observed: ['path {path: "/d"}', 'owner {}']
- name: is guarded if it is named like the login's home
  resource: {directory: /home/admin, mode: "0777"}
  logins: [admin]
  observed: ['path {path: "/home/admin" type: DIR mode: 0755}', 'owner {}']
  changes: ["mode: 0755 -> 0777"]
  operations: ['change_path {path: "/home/admin" expect {type: DIR} metadata {mode: 0777}}']
  guard: true
- name: is guarded if it is the login's home and goes
  resource: {directory: /home/admin, state: absent}
  logins: [admin]
  observed: ['path {path: "/home/admin" type: DIR}', 'owner {}']
  changes: ["state: present -> absent"]
  operations: ['change_path {path: "/home/admin" expect {type: DIR} absent: true}']
  guard: true
- name: gives its mode to all it holds, and makes no file executable
  resource: {directory: /d, mode: "2750", deep: true}
  observed:
    - >-
      path {path: "/d" type: DIR mode: 02750 entries: [{path: "a" type: DIR mode: 0777}, {path: "a/run" type: FILE mode: 0700},
      {path: "f" type: FILE mode: 0666 inode: 9}, {path: "link" type: LINK}, {path: "m" type: DIR mount_point: true}]}
    - owner {}
  changes: ["mode of /d/a: 0777 -> 2750", "mode of /d/a/run: 0700 -> 0750", "mode of /d/f: 0666 -> 0640"]
  operations:
    - 'change_path {path: "/d/a" expect {type: DIR} metadata {mode: 02750}}'
    - 'change_path {path: "/d/a/run" expect {type: FILE} metadata {mode: 0750}}'
    - 'change_path {path: "/d/f" expect {type: FILE inode: 9} metadata {mode: 0640}}'
- name: gives away neither a file from outside nor a set-ID bit
  resource: {directory: /d, owner: app, deep: true}
  observed:
    - >-
      path {path: "/d" type: DIR uid: 5 entries: [{path: "one" type: FILE links: 2 inode: 1}, {path: "outside" type: FILE links: 2 inode: 2},
      {path: "setuid" type: FILE mode: 04755 links: 1 inode: 3}, {path: "two" type: FILE links: 2 inode: 1}]}
    - 'owner {uid: 5}'
  changes: ["owner of /d/one: 0 -> app", "owner of /d/setuid: 0 -> app", "mode of /d/setuid: 4755 -> 0755", "owner of /d/two: 0 -> app"]
  notes: ["left alone for having a hard link elsewhere: /d/outside"]
  operations:
    - 'change_path {path: "/d/one" expect {type: FILE inode: 1} metadata {uid: 5 mode: 0}}'
    - 'change_path {path: "/d/setuid" expect {type: FILE inode: 3} metadata {uid: 5 mode: 0755}}'
    - 'change_path {path: "/d/two" expect {type: FILE inode: 1} metadata {uid: 5 mode: 0}}'
- name: yields what other resources state, and opens no secret
  resource: {directory: /d, owner: app, file_mode: "0644", deep: true}
  others:
    - {file: /d/own, owner: root, mode: "0400"}
    - {file: /d/secret, content: x}
    - {directory: /d/inner, owner: root, deep: true}
    - {tree: /d/tree, source: "{f}", owner: root, file_mode: "0600"}
  observed:
    - >-
      path {path: "/d" type: DIR uid: 5 entries: [{path: "inner" type: DIR}, {path: "inner/f" type: FILE mode: 0666}, {path: "own" type: FILE mode: 0400},
      {path: "secret" type: FILE mode: 0600}, {path: "tree" type: DIR}, {path: "tree/f" type: FILE mode: 0600}]}
    - 'owner {uid: 5}'
  changes: ["mode of /d/inner/f: 0666 -> 0644", "owner of /d/secret: 0 -> app"]
  operations:
    - 'change_path {path: "/d/inner/f" expect {type: FILE} metadata {mode: 0644}}'
    - 'change_path {path: "/d/secret" expect {type: FILE} metadata {uid: 5 mode: 0600}}'
- name: keeps its owner to itself if only its purge is recursive
  resource: {directory: /d, owner: app, purge: true, recursive: true}
  others: [{file: /d/f}]
  observed: ['path {path: "/d" type: DIR uid: 5 entries {path: "f" type: FILE}}', 'owner {uid: 5}']
- {name: points from recursive to deep, resource: {directory: /d, owner: app, recursive: true}, invalid: "recursive: means nothing"}
- {name: refuses a mode for files unless it is deep, resource: {directory: /d, file_mode: "0644"}, invalid: without deep}
- name: does not have cron obey a file below it that others could write
  resource: {directory: /etc/cron.d, owner: root, deep: true}
  observed: ['path {path: "/etc/cron.d" type: DIR mode: 0755 entries {path: "job" type: FILE mode: 0644 uid: 7}}', 'owner {uid: 0}']
  ineffective: cron ignores /etc/cron.d/job
