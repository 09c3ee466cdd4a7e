- name: makes the question of a package that is still to come
  resource: {debconf: app/name, value: "a  b\nc"}
  observed: ['command {}', 'command {}', &program 'path {type: FILE}', 'package {}']
  changes: ["value: -> a b c"]
  operations:
    - 'run {command {argv: "debconf-set-selections" stdin: "app app/name string\n"}}'
    - >-
      run {command {argv: ["/usr/bin/debconf-communicate", "--frontend=noninteractive", "app"] stdin: "CAPB escape\nFSET app/name seen true\nSET app/name a\\ \\ b\\nc\n"}
      undo {argv: ["/usr/bin/debconf-communicate", "--frontend=noninteractive", "app"] stdin: "CAPB escape\nSET app/name\nRESET app/name\nUNREGISTER app/name\n"}}
- name: replaces an answer, and says that an installed package will not notice
  resource: {debconf: shared/on, package: app, type: boolean, value: true}
  observed: ['command {stdout: "Name: shared/on\nValue: false\n\n"}', 'command {}', *program, &installed 'package {installed {version: "1"}}']
  changes: ["value: false -> true"]
  notes: ["app is installed already, and reads the answer only when it is configured again"]
  operations:
    - >-
      run {command {argv: ["/usr/bin/debconf-communicate", "--frontend=noninteractive", "app"] stdin: "CAPB escape\nFSET shared/on seen true\nSET shared/on true\n"}
      undo {argv: ["/usr/bin/debconf-communicate", "--frontend=noninteractive", "app"] stdin: "CAPB escape\nFSET shared/on seen false\nSET shared/on false\n"}}
- name: matches a multiselect in any order
  resource: {debconf: app/parts, type: multiselect, value: [b, a]}
  observed: ['command {stdout: "Name: app/parts2\nValue: c\n\nName: app/parts\nValue: a, b\n\n"}', 'command {}', *program, 'package {}']
- name: does not put back a password that its package has used and erased
  resource: {debconf: app/secret, type: password, value: s3cret}
  observed: ['command {}', &erased 'command {stdout: "Name: app/secret\nValue: \n\n"}', *program, *installed]
- name: shows no password that the site takes for a string
  resource: {debconf: app/secret, value: s3cret}
  observed: ['command {}', *erased, *program, 'package {}']
  error: say type = "password"
- name: puts no password in the public file
  resource: {debconf: app/name, type: password, value: s3cret}
  observed: ['command {stdout: "Name: app/name\n\n"}', 'command {}', *program, 'package {}']
  error: any user of the node could read
- name: needs debconf
  resource: {debconf: app/name, value: a}
  observed: ['command {}', 'command {}', 'path {}', 'package {}']
  error: the node has no debconf
  missing: true
- name: refuses a question with a blank in it
  resource: {debconf: app/name string, value: a}
  invalid: is not the name of a question
- name: refuses a boolean that debconf would not know
  resource: {debconf: app/on, type: boolean, value: maybe}
  invalid: must be true or false
- name: refuses what debconf cannot keep
  resource: {debconf: app/name, value: 'C:\new'}
  invalid: would turn into a line break
