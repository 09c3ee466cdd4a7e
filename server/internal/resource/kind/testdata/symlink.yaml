- name: matches
  resource: {symlink: /l, target: t}
  observed: ['path {path: "/l" type: LINK target: "t"}']
- name: is pointed elsewhere
  resource: {symlink: /l, target: t}
  observed: ['path {path: "/l" type: LINK target: "u"}']
  changes: ["target: u -> t"]
  operations: ['change_path {path: "/l" expect {type: LINK} symlink: "t"}']
- name: says that it replaces a file
  resource: {symlink: /l, target: t}
  observed: ['path {path: "/l" type: FILE}']
  changes: ["state: file -> present", "target: -> t"]
  operations: ['change_path {path: "/l" expect {type: FILE} symlink: "t"}']
- name: never leads to itself
  resource: {symlink: /bin/l, target: /usr/bin/l}
  observed: ['path {path: "/usr/bin/l" type: FILE wanted_target_loops: true}']
  error: would lead to itself
- name: never replaces a directory
  resource: {symlink: /l, target: t}
  observed: ['path {path: "/l" type: DIR}']
  error: is a directory, not a symlink
- name: removes only a link
  resource: {symlink: /l, state: absent}
  observed: ['path {path: "/l" type: FILE}']
  error: is a file, not a symlink
- {name: needs a target, resource: {symlink: /l}, invalid: "target: is required"}
