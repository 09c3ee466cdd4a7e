- name: lists each package with both versions
  resource: {upgrade: all, security_only: true, exclude: [linux-*], once: true}
  observed: ['transaction {moves {name: "a" before: "1" after: "2"} moves {name: "b" after: "1"}}']
  changes: ["a: 1 -> 2", "b: absent -> 1"]
  operations: ['change_packages {upgrade_all {security_only: true exclude: "linux-*" moves {name: "a" before: "1" after: "2"} moves {name: "b" after: "1"}}}']
- name: is no change if all that is newer is kept back
  resource: {upgrade: all, once: true}
  observed: ['transaction {kept_back: "a"}']
  notes: ["kept back, by a hold or since another package would have to change or go: a"]
- name: finishes an interrupted run
  resource: {upgrade: all, once: true}
  observed: ['transaction {unfinished {}}']
  changes: ["dpkg's last run: interrupted -> finished"]
  operations: ['change_packages {finish: true upgrade_all {}}']
- name: never changes what is excluded
  resource: {upgrade: all, exclude: [linux-*], once: true}
  observed: ['transaction {moves {name: "linux-base" before: "1" after: "2"}}']
  error: though it is excluded
- {name: takes only names, resource: {upgrade: all, exclude: ["a\nPin: b"], once: true}, invalid: is not the name of a package}
- {name: is only for tasks, resource: {upgrade: all}, invalid: only a task may}
