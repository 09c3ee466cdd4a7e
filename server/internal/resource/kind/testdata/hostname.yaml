- name: is set live though the file is right
  resource: {hostname: web-1.example}
  observed: ['path {type: FILE content: "web-1.example"}', 'sysctl {value: "old\n"}']
  changes: ["name: old -> web-1.example"]
  operations: ['set_hostname {name: "web-1.example"}']
- name: is kept for boot though the kernel is right
  resource: {hostname: web}
  observed: ['path {path: "/etc/hostname"}', 'sysctl {value: "web\n"}']
  changes: [content]
  operations: ['change_path {path: "/etc/hostname" file {data: "web\n"}}']
- {name: is one to a node, resource: {hostname: a}, others: [{hostname: b}], conflict: undo each other}
- {name: has a form, resource: {hostname: a..b}, invalid: not a host name}
