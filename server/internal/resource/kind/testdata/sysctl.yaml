- name: is set, then kept for boot
  resource: {sysctl: net.ipv4.conf.eth0/1.forwarding, value: 1}
  observed: ['path {path: "/f"}', 'sysctl {value: "0\n"}']
  changes: ["value: 0 -> 1", content]
  operations:
    - 'set_sysctl {path: "net/ipv4/conf/eth0.1/forwarding" value: "1"}'
    - 'change_path {path: "/f" file {data: "net.ipv4.conf.eth0/1.forwarding = 1\n"}}'
- name: takes tabs for spaces, and warns of a later file only
  resource: {sysctl: a.b, value: "1  2"}
  observed:
    - 'path {type: FILE content: "a.b = 1 2\n"}'
    - 'sysctl {value: "1\t2\n" assignments {file: "/lib/sysctl.d/10-a.conf" value: "3"} assignments {file: "/etc/sysctl.d/99-z.conf" value: "4"}}'
  notes: ["/etc/sysctl.d/99-z.conf sets another value at boot, and wins"]
- name: waits for its kernel module
  resource: {sysctl: net.bridge.x, value: 1}
  observed: ['path {}', 'sysctl {}']
  error: no setting net.bridge.x
  missing: true
- name: has one value however it is spelt
  resource: {sysctl: a.b, value: 1}
  others: [{sysctl: a/b, value: 2}]
  conflict: undo each other
- {name: stays below /proc/sys, resource: {sysctl: net/../../x, value: 1}, invalid: not the name}
- {name: adds no line, resource: {sysctl: a.b, value: "1\nc.d = 2"}, invalid: single line}
- name: keeps a secret in a private file
  resource: {sysctl: a.key, value: s}
  sensitive: true
  observed: ['path {path: "/f"}', 'sysctl {value: "s"}']
  changes: [content]
  operations: ['change_path {path: "/f" metadata {mode: 0600} file {data: "a.key = s\n"}}']
