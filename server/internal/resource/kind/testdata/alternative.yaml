- name: is set, and an undo leaves it to the priorities again
  resource: {alternative: editor, path: /bin/ed}
  observed:
    - &auto >-
      command {stdout: "editor - auto mode\n  link best version is /usr/bin/vim\n  link currently points to /usr/bin/vim\n  link editor is /usr/bin/editor\n"
      "/bin/ed - priority -100\n  slave editor.1.gz: /usr/share/man/man1/ed.1.gz\n/usr/bin/vim - priority 30\n"}
    - &file 'path {type: FILE}'
  changes: ["path: /usr/bin/vim -> /bin/ed", "mode: auto -> manual"]
  operations:
    - 'run {command {argv: ["update-alternatives", "--set", "editor", "/bin/ed"] env: "LC_ALL=C"} undo {argv: ["update-alternatives", "--auto", "editor"] env: "LC_ALL=C"}}'
- name: is pinned where it is, so that no package moves it
  resource: {alternative: editor, path: /usr/bin/vim}
  observed: [*auto, *file]
  changes: ["mode: auto -> manual"]
  operations:
    - 'run {command {argv: ["update-alternatives", "--set", "editor", "/usr/bin/vim"] env: "LC_ALL=C"} undo {argv: ["update-alternatives", "--auto", "editor"] env: "LC_ALL=C"}}'
- name: matches in the words of Red Hat's program
  resource: {alternative: java, path: /opt/17/java}
  observed:
    - &manual 'command {stdout: "java - status is manual.\n link currently points to /opt/17/java\n/opt/17/java - family java-17 priority 1\n/opt/21/java - priority 2\n"}'
    - *file
- name: is set back by an undo to what was chosen by hand
  resource: {alternative: java, path: /opt/21/java}
  observed: [*manual, *file]
  changes: ["path: /opt/17/java -> /opt/21/java"]
  operations:
    - 'run {command {argv: ["update-alternatives", "--set", "java", "/opt/21/java"] env: "LC_ALL=C"} undo {argv: ["update-alternatives", "--set", "java", "/opt/17/java"] env: "LC_ALL=C"}}'
- name: is added
  resource: {alternative: go, path: /opt/go, link: /usr/bin/go}
  observed: ['command {status: 2}', *file, 'path {}']
  changes: ["choice: -> /opt/go, for /usr/bin/go, with priority 50", "path: -> /opt/go"]
  operations:
    - >-
      run {command {argv: ["update-alternatives", "--install", "/usr/bin/go", "go", "/opt/go", "50"] env: "LC_ALL=C"}
      undo {argv: ["update-alternatives", "--remove", "go", "/opt/go"] env: "LC_ALL=C"}}
    - 'run {command {argv: ["update-alternatives", "--set", "go", "/opt/go"] env: "LC_ALL=C"} undo {argv: ["update-alternatives", "--auto", "go"] env: "LC_ALL=C"}}'
- name: does not replace a link of someone else's
  resource: {alternative: go, path: /opt/go, link: /usr/bin/go}
  observed: ['command {status: 2}', *file, 'path {type: LINK}']
  error: /usr/bin/go is in the way
- name: does not move the generic path
  resource: {alternative: editor, path: /opt/ed, link: /usr/local/bin/editor}
  observed: [*auto, *file, 'path {}']
  error: the link of editor is /usr/bin/editor
- name: lists the choices
  resource: {alternative: editor, path: /usr/bin/ed}
  observed: [*auto, *file]
  error: editor can be /bin/ed or /usr/bin/vim
  missing: true
- name: waits for its program
  resource: {alternative: editor, path: /bin/nano}
  observed: [*auto, 'path {}']
  error: /bin/nano does not exist
  missing: true
- name: is not named by a path
  resource: {alternative: /usr/bin/editor, path: /bin/ed}
  invalid: is not the name of an alternative
