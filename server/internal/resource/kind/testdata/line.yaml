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
- name: goes after the last anchor
  resource: {line: x, path: /f, line: load c, insert_after: ^load}
  observed: ['path {path: "/f" type: FILE content: "load a\r\nload b\r\nend\r\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "load a\r\nload b\r\nload c\r\nend\r\n"}}']
- name: goes before an anchor that has no ending
  resource: {line: x, path: /f, line: run, insert_before: ^exit 0$}
  observed: ['path {path: "/f" type: FILE content: "a\nexit 0"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "a\nrun\nexit 0"}}']
- name: goes first, behind a byte order mark
  resource: {line: x, path: /f, line: top, insert_before: BOF}
  observed: ['path {path: "/f" type: FILE content: "\xef\xbb\xbfa\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "\xef\xbb\xbftop\na\n"}}']
- name: goes last without its anchor
  resource: {line: x, path: /f, line: b, insert_before: ^z}
  observed: ['path {path: "/f" type: FILE content: "a\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "a\nb\n"}}']
- name: is not moved to its anchor
  resource: {line: x, path: /f, line: b, insert_before: ^a}
  observed: ['path {path: "/f" type: FILE content: "a\nb\n"}']
- name: takes references as text unless it is told otherwise
  resource: {line: x, path: /f, line: 'k=\1 $1', match: ^k=(.*)}
  observed: ['path {path: "/f" type: FILE content: "k=v\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "k=\\1 $1\n"}}']
- name: fills in the groups of each match but a comment
  resource: {line: x, path: /f, line: '\1 \g<host>:80 $1 \\1', match: '^#?(listen) (?P<host>\w+):', backrefs: true}
  observed: ['path {path: "/f" type: FILE content: "listen a:1\r\n#listen b:2\r\nlisten c:3"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "listen a:80 $1 \\1\r\n#listen b:2\r\nlisten c:80 $1 \\1"}}']
- name: comments a line out once
  resource: {line: x, path: /f, line: '#\1', match: '^(.* swap .*)$', backrefs: true}
  observed: ['path {path: "/f" type: FILE content: "#/a swap x\n/b swap x\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "#/a swap x\n#/b swap x\n"}}']
- name: adds a word once
  resource: {line: x, path: /f, line: 'A="\1 quiet"', match: '^A="(.*?)( quiet)?"$', backrefs: true}
  observed: ['path {path: "/f" type: FILE content: "A=\"x\"\nA=\"y quiet\"\n"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "A=\"x quiet\"\nA=\"y quiet\"\n"}}']
- name: adds nothing if its groups match nothing
  resource: {line: x, path: /f, line: '\1', match: '^(z)', backrefs: true}
  observed: ['path {path: "/f"}']
- name: refuses to grow on every run
  resource: {line: x, path: /f, line: 'A=\1 quiet', match: '^A=(.*)', backrefs: true}
  observed: ['path {path: "/f" type: FILE content: "\nA=x\n"}']
  error: line 2 of the file would change again on every run
- name: refuses to take turns with another line
  resource: {line: b, path: /f, line: 'A="\1 b"', match: '^A="(.*?)( b)?"$', backrefs: true}
  others: [{line: a, path: /f, line: 'A="\1 a"', match: '^A="(.*?)( a)?"$', backrefs: true}]
  observed: ['path {path: "/f" type: FILE content: "A=\"x a\"\n"}']
  error: it and line[a] would undo each other
- {name: refuses a reference that became a byte, resource: {line: x, path: /f, line: "\x01=2", match: (a), backrefs: true}, invalid: has a control character}
- {name: refuses a missing group, resource: {line: x, path: /f, line: '\10', match: (a), backrefs: true}, invalid: 'has \10, and match has no such group'}
- {name: refuses Go's references, resource: {line: x, path: /f, line: $1, match: (a), backrefs: true}, invalid: refers to no group}
- {name: refuses two anchors, resource: {line: x, path: /f, line: a, insert_after: b, insert_before: c}, invalid: cannot be given with}
