- name: sends only the members that differ
  resource: {archive: /a, source: s, strip: 1}
  members: [v1/, v1/same = 1, v1/bin/new = 2, v1/link -> same]
  observed:
    - owner {}
    - 'path {path: "/a" type: DIR}'
    - 'path {path: "/a/bin"}'
    - 'path {path: "/a/bin/new"}'
    - 'path {path: "/a/link" type: LINK target: "same"}'
    - 'path {path: "/a/same" type: FILE content: "1" mode: 0640}'
  changes: ["state of /a/bin: absent -> present", content of /a/bin/new]
  operations:
    - 'change_path {path: "/a/bin" metadata {mode: 0755} directory: true}'
    - 'change_path {path: "/a/bin/new" metadata {mode: 0640} file {streamed: true data: "2"}}'
- name: refuses a member that climbs out
  resource: {archive: /a, source: s}
  members: [x/../../etc/f = 1]
  error: leads out of its directory
- name: refuses a member under its own link
  resource: {archive: /a, source: s}
  members: [x -> /etc, x/f = 1]
  error: which is not a directory
- name: refuses a link on the node that leads out
  resource: {archive: /a, source: s}
  members: [x/]
  observed: ['owner {}', 'path {path: "/a" type: DIR}', 'path {path: "/etc" type: DIR}']
  error: takes /a/x out of the directory
- name: refuses to strip everything
  resource: {archive: /a, source: s, strip: 2}
  members: [v1/f = 1]
  error: is strip too large
- {name: conflicts with a purge, resource: {archive: /a, source: s}, others: [{directory: /a, purge: true}], conflict: undo each other}
- name: sets the mode of a member that has its content
  resource: {archive: /a, source: s}
  members: [d/, d/f = 1]
  observed: ['owner {}', 'path {path: "/a" type: DIR}', 'path {path: "/a/d" type: DIR mode: 0711}', 'path {path: "/a/d/f" type: FILE content: "1" mode: 04777}']
  changes: ["mode of /a/d/f: 4777 -> 0640"]
  operations: ['change_path {path: "/a/d/f" expect {type: FILE sha256: "6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b"} metadata {mode: 0640}}']
- name: refuses a member that a purge would remove
  resource: {archive: /a, source: s}
  others: [{directory: /a/d, purge: true}]
  members: [d/f = 1]
  observed: ['owner {}', 'path {path: "/a" type: DIR}', 'path {path: "/a/d" type: DIR}', 'path {path: "/a/d/f"}']
  error: would purge the member "d/f"
- name: leaves out what is excluded, by its stripped name
  resource: {archive: /a, source: s, strip: 1, exclude: [/docs, "*.md"]}
  members: [v1/docs/, v1/docs/a = 1, v1/sub/README.md = 1, v1/f = 1]
  observed: ['owner {}', 'path {path: "/a" type: DIR}', 'path {path: "/a/f"}']
  changes: [content of /a/f]
  operations: ['change_path {path: "/a/f" metadata {mode: 0640} file {streamed: true data: "1"}}']
- {name: refuses to exclude everything, resource: {archive: /a, source: s, exclude: ["*"]}, members: [f = 1], error: exclude matches every member}
- name: unpacks a member whose mode is another's
  resource: {archive: /a, source: s}
  others: [{permissions: /a/f, mode: "0600"}]
  members: [f = 1]
  observed: ['owner {}', 'path {path: "/a" type: DIR}', 'path {path: "/a/f"}']
  changes: [content of /a/f]
  operations: ['change_path {path: "/a/f" metadata {mode: 0640} file {streamed: true data: "1"}}']
