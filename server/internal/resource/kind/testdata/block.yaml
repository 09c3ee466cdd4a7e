- name: is appended beside another
  resource: {block: b, path: /f, content: "2"}
  observed: ['path {path: "/f" type: FILE content: "# BEGIN suil: a b\n1\n# END suil: a b"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "# BEGIN suil: a b\n1\n# END suil: a b\n# BEGIN suil: b\n2\n# END suil: b\n"}}']
- name: is replaced in place even with another comment
  resource: {block: a, path: /f, content: "2\n", comment: //}
  observed: ['path {path: "/f" type: FILE content: "# BEGIN suil: a\r\n1\r\n# END suil: a\r\nend"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "// BEGIN suil: a\r\n2\r\n// END suil: a\r\nend"}}']
- name: refuses an unpaired marker
  resource: {block: a, path: /f, content: x}
  observed: ['path {path: "/f" type: FILE content: "# BEGIN suil: a\nprecious\n"}']
  error: unpaired markers
- name: refuses repeated markers
  resource: {block: a, path: /f, state: absent}
  observed: ['path {path: "/f" type: FILE content: "# BEGIN suil: a\n# END suil: a\n# BEGIN suil: a\n# END suil: a\n"}']
  error: unpaired markers
- {name: refuses an empty comment, resource: {block: a, path: /f, content: x, comment: ""}, invalid: "comment: must be"}
- {name: refuses a name that collides, resource: {block: "a ", path: /f, content: x}, invalid: would not be recognised}
- {name: refuses a marker inside, resource: {block: a, path: /f, content: "# END suil: a"}, invalid: must not hold}
