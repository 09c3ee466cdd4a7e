- name: is set, then kept for boot
  resource: {sysctl: net.ipv4.conf.eth0/1.rp_filter, value: 1}
  observed: ['path {path: "/f"}', 'sysctl {value: "0\n"}']
  changes: ["value: 0 -> 1", content]
  operations:
    - 'set_sysctl {path: "net/ipv4/conf/eth0.1/rp_filter" value: "1"}'
    - 'change_path {path: "/f" file {data: "net.ipv4.conf.eth0/1.rp_filter = 1\n"}}'
- name: takes tabs for spaces, and minds no earlier file
  resource: {sysctl: a.b, value: "1  2"}
  observed: ['path {type: FILE content: "a.b = 1 2\n"}', 'sysctl {value: "1\t2\n" assignments {name: "10-a.conf" value: "3"}}']
- name: fails if a later file wins at boot, though an earlier one says the same
  resource: {sysctl: a.b, value: 0}
  observed:
    - 'path {}'
    - 'sysctl {value: "0" assignments {name: "10-a.conf" value: "1"} assignments {name: "99-sysctl.conf" file: "/etc/sysctl.conf" value: "1"}}'
  error: /etc/sysctl.conf sets another value at boot
  missing: true
- name: fails if a later file sets it under its other name
  resource: {sysctl: net.ipv4.ip_forward, value: 0}
  observed: ['path {}', 'sysctl {value: "0"}', 'sysctl {assignments {name: "99-z.conf" file: "/z" value: "1"}}']
  error: /z sets net.ipv4.conf.all.forwarding at boot
  missing: true
- name: fails if a later file sets what resets it
  resource: {sysctl: net.ipv4.conf.all.accept_redirects, value: 1}
  observed: ['path {}', 'sysctl {value: "1"}', 'sysctl {assignments {name: "99-z.conf" file: "/z" value: "1"}}', 'sysctl {}']
  error: /z sets net.ipv4.ip_forward at boot
  missing: true
- name: minds no reset to its own value
  resource: {sysctl: net.ipv4.conf.all.accept_redirects, value: 0}
  observed:
    - 'path {type: FILE content: "net.ipv4.conf.all.accept_redirects = 0\n"}'
    - 'sysctl {value: "0"}'
    - 'sysctl {assignments {name: "99-z.conf" value: "1"}}'
    - 'sysctl {}'
- name: minds no later file that only repeats what was set before it
  resource: {sysctl: net.ipv4.conf.eth0.forwarding, value: 0}
  observed:
    - 'path {type: FILE content: "net.ipv4.conf.eth0.forwarding = 0\n"}'
    - 'sysctl {value: "0"}'
    - 'sysctl {assignments {name: "90-suil-net.ipv4.ip_forward.conf" value: "1"} assignments {name: "99-z.conf" value: "1"}}'
    - 'sysctl {}'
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
- name: is set again after a setting that resets it
  resource: {sysctl: net.ipv6.conf.lo.disable_ipv6, value: 0}
  others: [{sysctl: net/ipv6/conf/all/disable_ipv6, value: 1}]
  observed: ['path {type: FILE content: "net.ipv6.conf.lo.disable_ipv6 = 0\n"}', 'sysctl {value: "0"}', 'sysctl {value: "0"}']
  changes: ["value: 1 -> 0"]
  operations: ['set_sysctl {path: "net/ipv6/conf/lo/disable_ipv6" value: "0"}']
- name: is left out if it is optional, and the kernel lacks it
  resource: {sysctl: net.ipv6.conf.all.accept_ra, value: 0, optional: true}
  observed: ['path {}', 'sysctl {}']
