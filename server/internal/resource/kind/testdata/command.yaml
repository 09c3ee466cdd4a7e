- name: runs when all conditions allow
  resource: {command: c, run: make all, user: ann, cwd: /src, env: {B: 2, A: x}, stdin: in, timeout: 2, creates: /out, unless: [u], only_if: [o]}
  observed: ['path {}', 'command {status: 1}', 'command {}']
  changes: ["run: -> make all", "user: -> ann", "cwd: -> /src", "env: -> A=x B=2", "stdin: -> in"]
  operations: ['run {command {argv: ["/bin/sh", "-c", "make all"] user: "ann" cwd: "/src" env: ["A=x", "B=2"] stdin: "in" timeout_nanoseconds: 2000000000}}']
- name: shows a script line by line
  resource: {command: c, run: "one\ntwo\n", creates: /out}
  observed: ['path {}']
  changes: ["run: -> one …"]
  diff: "--- /dev/null\n+++ run\n@@ -0,0 +1,2 @@\n+one\n+two\n"
  operations: ['run {command {argv: ["/bin/sh", "-c", "one\ntwo\n"]}}']
- name: is held back by creates
  resource: {command: c, run: [x], creates: /out, unless: [u]}
  observed: ['path {type: FILE}', 'command {status: 1}']
- name: is held back by unless
  resource: {command: c, run: [x], creates: /out, unless: [u]}
  observed: ['path {}', 'command {}']
- name: is held back by only_if though refreshed
  resource: {command: c, run: [x], only_if: [o], on_refresh: true}
  refresh: restart
  observed: ['command {status: 1}']
- name: waits for a refresh
  resource: {command: c, run: [x], on_refresh: true}
- name: is a reload when refreshed
  resource: {command: c, run: [x, a b], on_refresh: true}
  refresh: restart
  changes: ['run: -> x "a b"']
  operations: ['run {command {argv: ["x", "a b"]} reload: true}']
- name: runs when the program of unless is not there yet
  resource: {command: c, run: [x], unless: [u]}
  observed: ['command {missing: "u"}']
  changes: ["run: -> x"]
  operations: ['run {command {argv: "x"}}']
- name: does not take a mistyped only_if for a no
  resource: {command: c, run: [x], only_if: [o]}
  observed: ['command {missing: "o: no such program"}']
  error: only_if cannot run
  missing: true
- name: is verified by creates but not by only_if
  resource: {command: c, run: [x], creates: /out, only_if: [o]}
  verifying: true
  observed: ['path {}', 'command {status: 1}']
  changes: ["creates: absent -> /out"]
- {name: needs a condition, resource: {command: c, run: [x]}, invalid: would run every time}
- {name: needs a program, resource: {command: c, run: [], on_refresh: true}, invalid: starts with a program}
