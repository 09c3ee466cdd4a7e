- name: matches
  resource: {file: /f, content: "a\n", mode: "644", owner: root, group: null}
  observed: ['path {path: "/f" type: FILE content: "a\n" mode: 0644}', 'owner {uid: 0}']
- name: is created with its owner
  resource: {file: /f, content: "a\n", owner: www, group: 33}
  observed: ['path {path: "/f"}', 'owner {uid: 33 gid: 33}']
  changes: ["state: absent -> present", content, "owner: -> www", "group: -> 33"]
  operations: ['change_path {path: "/f" metadata {uid: 33 gid: 33} file {data: "a\n"}}']
- name: shows a diff
  resource: {file: /f, content: "a\nc\n", validate: [check, "%s"]}
  observed: ['path {path: "/f" type: FILE content: "a\nb\n"}', 'owner {}']
  changes: [content]
  diff: "--- /f\n+++ /f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "a\nc\n" validator {argv: ["check", "%s"]}}}']
- name: streams a source
  resource: {file: /f, source: text}
  observed: ['path {path: "/f" type: FILE content: "old"}', 'owner {}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {streamed: true data: "text"}}']
- name: without content only has to exist
  resource: {file: /f, mode: "0600"}
  observed: ['path {path: "/f" type: FILE content: "any" mode: 0644}', 'owner {}']
  changes: ["mode: 0644 -> 0600"]
  operations: ['change_path {path: "/f" expect {type: FILE} metadata {mode: 0600}}']
- name: is private when it holds a secret
  resource: {file: /f, content: s}
  sensitive: true
  observed: ['path {path: "/f"}', 'owner {}']
  changes: ["state: absent -> present", content, "mode: -> 0600"]
  operations: ['change_path {path: "/f" metadata {mode: 0600} file {data: "s"}}']
- name: warns that other hard links are detached
  resource: {file: /f, content: a}
  observed: ['path {path: "/f" type: FILE links: 2}', 'owner {}']
  changes: [content]
  notes: ["/f has 2 hard links: the other names keep the old content"]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "a"}}']
- name: names the choice when it is a link
  resource: {file: /f, content: a}
  observed: ['path {path: "/f" type: LINK target: "g"}', 'owner {}']
  error: "symbolic link to g: say follow = True"
- name: replaces a link when told to
  resource: {file: /f, content: a, follow: false}
  observed: ['path {path: "/f" type: LINK target: "g"}', 'owner {}']
  changes: ["state: symlink -> present", content]
  operations: ['change_path {path: "/f" expect {type: LINK} file {data: "a"}}']
- name: waits for its owner
  resource: {file: /f, owner: www}
  observed: ['path {path: "/f"}', 'owner {}']
  error: no user "www"
  missing: true
- name: is removed and guarded
  resource: {file: /etc/sudoers.d/x, state: absent}
  observed: ['path {path: "/etc/sudoers.d/x" type: FILE}', 'owner {}']
  changes: ["state: present -> absent"]
  operations: ['change_path {path: "/etc/sudoers.d/x" expect {type: FILE} absent: true}']
  guard: true
- name: never removes a directory
  resource: {file: /f, state: absent}
  observed: ['path {path: "/f" type: DIR}', 'owner {}']
  error: is a directory, not a file
- {name: refuses a relative path, resource: {file: etc/f}, invalid: not an absolute path}
- {name: refuses an empty part, resource: {file: /srv//f}, invalid: has an empty part}
- {name: refuses a number as mode, resource: {file: /f, mode: 420}, invalid: string of octal digits}
- {name: refuses two contents, resource: {file: /f, content: a, source: b}, invalid: cannot be given with content}
- {name: refuses a validator that ignores the file, resource: {file: /f, validate: [check]}, invalid: must have %s}
- {name: refuses an unknown state, resource: {file: /f, state: gone}, invalid: must be "present" or "absent"}
- {name: conflicts with a directory, resource: {file: /f}, others: [{directory: /f}], conflict: undo each other}
- name: starts a symbolic mode from 0644 if it is new
  resource: {file: /f, mode: a+x}
  observed: ['path {path: "/f"}', 'owner {}']
  changes: ["state: absent -> present", "mode: -> 0755"]
  operations: ['change_path {path: "/f" metadata {mode: 0755} file {}}']
- name: starts a symbolic mode from 0600 if it is new and sensitive
  resource: {file: /f, mode: go-w}
  sensitive: true
  observed: ['path {path: "/f"}', 'owner {}']
  changes: ["state: absent -> present", "mode: -> 0600"]
  operations: ['change_path {path: "/f" metadata {mode: 0600} file {}}']
- name: is created though it is not to be replaced
  resource: {file: /f, content: seed, replace: false}
  observed: ['path {path: "/f"}', 'owner {}']
  changes: ["state: absent -> present", content]
  operations: ['change_path {path: "/f" file {data: "seed"}}']
- name: keeps its content, beside an edit, and not its mode
  resource: {file: /f, content: seed, replace: false, mode: "0600"}
  others: [{line: x, path: /f, line: x}]
  observed: ['path {path: "/f" type: FILE content: "mine" mode: 0644}', 'owner {}']
  changes: ["mode: 0644 -> 0600"]
  operations: ['change_path {path: "/f" expect {type: FILE} metadata {mode: 0600}}']
- name: does not have cron obey content that it does not decide
  resource: {file: /etc/cron.d/job, mode: "0644"}
  observed: ['path {path: "/etc/cron.d/job" type: FILE mode: 0666}', 'owner {}']
  ineffective: cron ignores /etc/cron.d/job
