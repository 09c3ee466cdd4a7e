- name: sends only what differs, and shows how
  resource: {tree: /t, source: "{same edited bin/run*}"}
  observed:
    - owner {}
    - 'path {path: "/t" type: DIR}'
    - 'path {path: "/t/bin"}'
    - 'path {path: "/t/bin/run"}'
    - 'path {path: "/t/edited" type: FILE content: "old\n" mode: 0600}'
    - 'path {path: "/t/same" type: FILE content: "same" mode: 0600}'
  changes: ["state of /t/bin: absent -> present", content of /t/bin/run, content of /t/edited]
  diff: "--- /t/edited\n+++ /t/edited\n@@ -1 +1 @@\n-old\n+edited\n\\ No newline at end of file\n"
  operations:
    - 'change_path {path: "/t/bin" directory: true}'
    - 'change_path {path: "/t/bin/run" metadata {mode: 0755} file {streamed: true data: "bin/run"}}'
    - 'change_path {path: "/t/edited" expect {type: FILE} metadata {mode: 0600} file {streamed: true data: "edited"}}'
- name: makes a program executable for those who may read it
  resource: {tree: /t, source: "{run*}"}
  observed: ['owner {}', 'path {path: "/t" type: DIR}', 'path {path: "/t/run" type: FILE content: "run" mode: 0640 inode: 7}']
  changes: ["mode of /t/run: 0640 -> 0750"]
  operations: ['change_path {path: "/t/run" expect {type: FILE inode: 7} metadata {mode: 0750}}']
- name: copies a file with other names, and drops its set-ID bit, rather than give it away
  resource: {tree: /t, source: "{f}", owner: app}
  observed: ['owner {uid: 5}', 'path {path: "/t" type: DIR uid: 5}', 'path {path: "/t/f" type: FILE content: "f" mode: 04755 links: 2}']
  changes: ["owner of /t/f: 0 -> app", "mode of /t/f: 4755 -> 0755"]
  notes: ["/t/f has 2 hard links: the other names keep the old content"]
  operations: ['change_path {path: "/t/f" expect {type: FILE} metadata {uid: 5 mode: 0755} file {streamed: true data: "f"}}']
- name: purges all but what is excluded, mounted or another's
  resource: {tree: /t, source: "{a/f x.log}", purge: true, exclude: ["*.log"]}
  others: [{directory: /t/data}, {file: /t/old/own}, {permissions: /t/a/stray, mode: "0600"}]
  observed:
    - owner {}
    - >-
      path {path: "/t" type: DIR entries: [{path: "a" type: DIR}, {path: "a/f" type: FILE}, {path: "a/stray" type: LINK},
      {path: "data" type: DIR}, {path: "data/d" type: DIR}, {path: "data/d/f" type: FILE}, {path: "gone" type: DIR}, {path: "gone/f" type: FILE},
      {path: "logs" type: DIR}, {path: "logs/a.log" type: FILE}, {path: "m" type: DIR mount_point: true},
      {path: "old" type: DIR}, {path: "old/f" type: FILE}, {path: "old/own" type: FILE}]}
    - 'path {path: "/t/a" type: DIR}'
    - 'path {path: "/t/a/f" type: FILE content: "a/f"}'
  changes: ["entry: /t/old/f -> absent", "entry: /t/gone/f -> absent", "entry: /t/gone -> absent", "entry: /t/a/stray -> absent"]
  notes: ["/t/m is not purged: something is mounted on it"]
  operations:
    - 'change_path {path: "/t/old/f" expect {type: FILE} absent: true}'
    - 'change_path {path: "/t/gone/f" expect {type: FILE} absent: true}'
    - 'change_path {path: "/t/gone" expect {type: DIR} absent: true}'
    - 'change_path {path: "/t/a/stray" expect {type: LINK} absent: true}'
- name: never writes through a link
  resource: {tree: /t, source: "{a/f}"}
  observed: ['owner {}', 'path {path: "/t" type: DIR}', 'path {path: "/t/a" type: LINK}', 'path {path: "/etc/f"}']
  error: "/t/a is a symlink, not a directory: exclude it, or say purge = True"
- name: replaces a link first, if it purges
  resource: {tree: /t, source: "{a/f}", purge: true}
  observed:
    - owner {}
    - 'path {path: "/t" type: DIR entries {path: "a" type: LINK}}'
    - 'path {path: "/t/a" type: LINK}'
    - 'path {path: "/etc/f" type: FILE content: "a/f"}'
  changes: ["entry: /t/a -> absent", "state of /t/a: absent -> present", content of /t/a/f]
  operations:
    - 'change_path {path: "/t/a" expect {type: LINK} absent: true}'
    - 'change_path {path: "/t/a" directory: true}'
    - 'change_path {path: "/t/a/f" metadata {mode: 0644} file {streamed: true data: "a/f"}}'
- name: leaves to other resources what they manage
  resource: {tree: /t, source: "{edited inner/f own private}", file_mode: "0644"}
  others: [{line: x, path: /t/edited, line: x}, {tree: /t/inner, source: "{f}"}, {file: /t/own, content: x}, {permissions: /t/private, mode: "0600"}]
  observed:
    - owner {}
    - 'path {path: "/t" type: DIR}'
    - 'path {path: "/t/edited" type: FILE content: "x"}'
    - 'path {path: "/t/inner" type: DIR}'
    - 'path {path: "/t/inner/f"}'
    - 'path {path: "/t/own"}'
    - 'path {path: "/t/private" type: FILE mode: 0600}'
  changes: [content of /t/private]
  operations: ['change_path {path: "/t/private" expect {type: FILE} file {streamed: true data: "private"}}']
- name: is guarded if it purges a login's keys
  resource: {tree: /t, source: "{f}", purge: true}
  observed: ['owner {}', 'path {path: "/t" type: DIR entries {path: ".ssh" type: LINK}}', 'path {path: "/t/f" type: FILE content: "f"}']
  changes: ["entry: /t/.ssh -> absent"]
  operations: ['change_path {path: "/t/.ssh" expect {type: LINK} absent: true}']
  guard: true
- name: refuses a member that an inner tree would purge
  resource: {tree: /t, source: "{a/f}"}
  others: [{tree: /t/a, source: "{g}", purge: true}]
  observed: ['owner {}', 'path {path: "/t" type: DIR}', 'path {path: "/t/a" type: DIR}', 'path {path: "/t/a/f"}']
  error: tree[/t/a] would purge the member "a/f"
- {name: conflicts with a purge, resource: {tree: /t, source: "{f}"}, others: [{directory: /t, purge: true}], conflict: undo each other}
- {name: needs a source, resource: {tree: /t}, invalid: "source: is required"}
- {name: refuses a negated pattern, resource: {tree: /t, source: "{f}", exclude: ["!f"]}, invalid: cannot be negated}
