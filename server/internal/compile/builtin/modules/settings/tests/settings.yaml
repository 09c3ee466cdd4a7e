- name: declares nothing without config
  exactly: true

- name: declares a setting for each value in nested maps
  config:
    files:
      /etc/app.json:
        format: json
        values: {log: {size: 10m, items: "3", unmanaged: }, a.b: false, dns: [192.0.2.1]}
  exactly: true
  resources:
    setting[/etc/app.json:log:size]: {path: /etc/app.json, format: json, key: [log, size], value: 10m}
    setting[/etc/app.json:log:items]: {key: [log, items], value: "3"}
    setting[/etc/app.json:a.b]: {key: [a.b], value: false}
    setting[/etc/app.json:dns]: {value: [192.0.2.1]}

- name: tells a colon in a key from a section
  config: {files: {/f: {format: ini, values: {"a:b": 1, a: {b: 2}}}}}
  resources:
    setting[/f:"a:b"]: {value: 1}
    setting[/f:a:b]: {value: 2}

- name: removes a key though it has a value
  config: {files: {/f: {format: ini, values: {s: {a: 1}}, absent: [[s, a], b]}}}
  exactly: true
  resources:
    setting[/f:s:a]: {state: absent, key: [s, a]}
    setting[/f:b]: {state: absent, key: [b]}

- name: writes verbatim text without quotes
  config: {files: {/f: {format: keyvalue, dialect: shell, verbatim: {PATH: '"$PATH:/opt/bin"'}}}}
  resources:
    setting[/f:PATH]: {quote: false, dialect: shell}

- name: refuses sections in a file that has none
  config: {files: {/f: {format: keyvalue, values: {s: {a: 1}}}}}
  error: has no sections

- name: refuses a number that would become a string in JSON
  config: {files: {/f: {format: json, values: {a: {b: [12345678901234567890124]}}}}}
  error: cannot be kept as it is written

- name: takes such a number in quotes, verbatim, or in another format
  config:
    files:
      /f: {format: json, values: {a: "1.10"}, verbatim: {b: 1.10}}
      /g: {format: ini, values: {a: 1.10, empty: {}}}
  exactly: true
  resources:
    setting[/f:a]: {value: "1.10"}
    setting[/f:b]: {value: "1.10", quote: false}
    setting[/g:a]: {value: "1.10"}

- name: refuses an empty map in JSON
  config: {files: {/f: {format: json, values: {a: {e: {}}}}}}
  error: /f:a:e is an empty map
