- name: is satisfied by the exact line though the pattern misses it
  resource: {line: x, path: /f, line: "port 80", match: "^#port"}
  observed: ['path {path: "/f" type: FILE content: "#port 22\nport 80"}']
- name: replaces a match, spares a comment, and keeps other bytes
  resource: {line: x, path: /f, line: "port 80", match: "port .*2$"}
  observed: ['path {path: "/f" type: FILE content: "#port 22\r\ncaf\xe9\nport 22\r\nend"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "#port 22\r\ncaf\xe9\nport 80\r\nend"}}']
- name: appends with the file's ending
  resource: {line: x, path: /f, line: c}
  observed: ['path {path: "/f" type: FILE content: "a\r\nb"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "a\r\nb\r\nc\r\n"}}']
- name: sees the first line behind a byte order mark
  resource: {line: x, path: /f, line: k=2, match: ^k=}
  observed: ['path {path: "/f" type: FILE content: "\xef\xbb\xbfk=1\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "\xef\xbb\xbfk=2\n"}}']
- name: removes every match
  resource: {line: x, path: /f, match: ^a, state: absent}
  observed: ['path {path: "/f" type: FILE content: "a1\n\nb\na2"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "\nb\n"}}']
- name: does not make a file to remove a line from
  resource: {line: x, path: /f, line: a, state: absent}
  observed: ['path {path: "/f"}']
- name: replaces a link with an edited copy
  resource: {line: x, path: /f, line: b, follow: false}
  observed: ['path {path: "/f" type: LINK}', 'path {path: "/g" type: FILE content: "a\n" mode: 0640 gid: 4}']
  changes: ["state: symlink -> present", content]
  operations: ['change_path {path: "/f" expect {type: LINK} metadata {uid: 0 gid: 4 mode: 0640} file {data: "a\nb\n"}}']
- name: refuses a file that it could not read whole
  resource: {line: x, path: /f, line: b}
  observed: ['path {path: "/f" type: FILE sha256: "00"}']
  error: too large to edit
- {name: refuses a newline, resource: {line: x, path: /f, line: "a\nb"}, invalid: must be a single line}
- {name: refuses a bad pattern, resource: {line: x, path: /f, line: a, match: (}, invalid: "match: error parsing"}
- name: conflicts with the file's content
  resource: {line: x, path: /f, line: a}
  others: [{file: /f, content: b}]
  conflict: undo each other
- name: conflicts with a line that takes its place
  resource: {line: x, path: /f, line: port 1, match: ^port}
  others: [{line: y, path: /f, line: port 2, match: ^port}]
  conflict: undo each other
- name: leaves no other value before or after its own
  resource: {line: x, path: /f, line: limit=9, match: ^limit=}
  observed: ['path {path: "/f" type: FILE content: "limit=1\nlimit=9\n[b]\nlimit=5\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "limit=9\nlimit=9\n[b]\nlimit=9\n"}}']
- name: replaces the setting, not a later comment
  resource: {line: x, path: /f, line: port 80, match: "^[#;]?port"}
  observed: ['path {path: "/f" type: FILE content: "port 22\n;port 23\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "port 80\n;port 23\n"}}']
- name: takes the place of the last comment if nothing else matches
  resource: {line: x, path: /f, line: port 80, match: "^#?port"}
  observed: ['path {path: "/f" type: FILE content: "#port 22\n#port 23\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "#port 22\nport 80\n"}}']
- name: conflicts with a line that it would replace
  resource: {line: x, path: /f, line: port 1, match: ^port}
  others: [{line: y, path: /f, line: port 2}]
  conflict: undo each other
