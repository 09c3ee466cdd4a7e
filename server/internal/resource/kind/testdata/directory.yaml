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
