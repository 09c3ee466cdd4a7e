- name: is satisfied by the same value in another spelling
  resource: {setting: x, path: /etc/default/app, format: keyvalue, key: PORT, value: 80}
  observed: ['path {path: "/etc/default/app" type: FILE content: "export PORT=\"80\" # http\n"}']
- name: changes only the value, behind a byte order mark
  resource: {setting: x, path: /f, format: ini, key: [PHP, memory_limit], value: 1G}
  observed: ['path {path: "/f" type: FILE content: "\xef\xbb\xbf[PHP]\r\nmemory_limit  = 128M ; caf\xe9"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "\xef\xbb\xbf[PHP]\r\nmemory_limit  = 1G ; caf\xe9"}}']
- name: never splits a key at its dots
  resource: {setting: x, path: /f, format: json, key: a.b, value: [1, {c: null}]}
  observed: ['path {path: "/f" type: FILE content: "{\"a\":{}}"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "{\"a\":{},\"a.b\":[1,{\"c\":null}]}"}}']
- name: makes a private file for a secret
  resource: {setting: x, path: /f, format: keyvalue, key: TOKEN, value: a$b}
  sensitive: true
  observed: ['path {path: "/f"}']
  changes: ["state: absent -> present", content]
  operations: ['change_path {path: "/f" metadata {mode: 0600} file {data: "TOKEN=''a$b''\n"}}']
- name: does not make a file to remove a key from
  resource: {setting: x, path: /f, format: json, key: a, state: absent}
  observed: ['path {path: "/f"}']
- name: gives the line of a file that it cannot edit
  resource: {setting: x, path: /f, format: json, key: a, value: 1}
  observed: ['path {path: "/f" type: FILE content: "{\n\"a\": 2,\n}"}']
  error: "/f:3: it is not valid JSON"
- {name: needs a format, resource: {setting: x, path: /f, key: a, value: 1}, invalid: "format: must be"}
- {name: needs a key, resource: {setting: x, path: /f, format: ini, value: 1}, invalid: "key: is required"}
- {name: needs a value, resource: {setting: x, path: /f, format: ini, key: a}, invalid: "value: is required"}
- {name: has no sections in keyvalue, resource: {setting: x, path: /f, format: keyvalue, key: [a, b], value: 1}, invalid: has no sections}
- {name: refuses a key that is two lines, resource: {setting: x, path: /f, format: ini, key: "a\nb", value: 1}, invalid: would not be read back}
- {name: refuses a map outside json, resource: {setting: x, path: /f, format: ini, key: a, value: {b: 1}}, invalid: must be a string}
- {name: refuses the dialect of another format, resource: {setting: x, path: /f, format: ini, dialect: shell, key: a, value: 1}, invalid: "one of php,"}
- name: conflicts with another value for its key
  resource: {setting: x, path: /f, format: ini, key: [s, a], value: 1}
  others: [{setting: y, path: /f, format: ini, key: [s, b], value: 1}, {setting: z, path: /f, format: ini, key: [s, a], value: 2}]
  conflict: setting[x] and setting[z] would undo each other
- name: conflicts with its key in another of PHP's sections
  resource: {setting: x, path: /etc/php.ini, format: ini, key: [PHP, a], value: 1}
  others: [{setting: y, path: /etc/php.ini, format: ini, key: [PHP, b], value: 1}, {setting: z, path: /etc/php.ini, format: ini, key: [Session, a], value: 2}]
  conflict: setting[x] and setting[z] would undo each other
- name: conflicts with another spelling of MySQL's key
  resource: {setting: x, path: /etc/my.cnf, format: ini, key: [mysqld, a-b], value: 1}
  others: [{setting: y, path: /etc/my.cnf, format: ini, key: [mysqld, a_b], value: 2}]
  conflict: undo each other
- name: takes JSON text with its numbers as they are
  resource: {setting: x, path: /f, format: json, key: a, quote: false, value: "[12345678901234567890124, 1.10, null]"}
  observed: ['path {path: "/f" type: FILE content: "{\"a\":1}"}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} file {data: "{\"a\":[12345678901234567890124,1.10,null]}"}}']
- {name: refuses text that is not JSON, resource: {setting: x, path: /f, format: json, key: a, quote: false, value: b}, invalid: must be valid JSON}
- name: conflicts with an object that lacks its key
  resource: {setting: x, path: /f, format: json, key: [a, b], value: 1}
  others: [{setting: y, path: /f, format: json, key: a, value: {c: 1}}]
  conflict: undo each other
- name: conflicts with another format
  resource: {setting: x, path: /f, format: json, key: a, value: 1}
  others: [{setting: y, path: /f, format: ini, key: b, value: 1}]
  conflict: undo each other
- name: conflicts with the file's content
  resource: {setting: x, path: /f, format: json, key: a, value: 1}
  others: [{file: /f, content: b}]
  conflict: undo each other
- name: shares its file with what agrees with it
  resource: {setting: x, path: /f, format: json, key: [a, b], value: 1}
  others:
    - {setting: y, path: /f, format: json, key: a, value: {b: 1}}
    - {setting: z, path: /f, format: json, key: [a, c], state: absent}
    - {line: l, path: /f, line: x, state: absent}
    - {file: /f, mode: "0600"}
  observed: ['path {path: "/f" type: FILE content: "{\"a\": {\"b\": 1.0}}"}']
