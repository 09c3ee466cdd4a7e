# The cases that need keys are in certificate_test.go, which makes them.
- {name: needs a key's path, resource: {certificate: /c, names: [a], ca_cert: c, ca_key: k}, invalid: "key: is required"}
- {name: needs the whole path of its key, resource: {certificate: /c, key: k, names: [a], ca_cert: c, ca_key: k}, invalid: absolute}
- {name: needs a CA, resource: {certificate: /c, key: /k, names: [a], ca_cert: c}, invalid: "ca_key: is required"}
- {name: needs a name, resource: {certificate: /c, key: /k, names: [], ca_cert: c, ca_key: k}, invalid: at least one}
- {name: takes no URL as a name, resource: {certificate: /c, key: /k, names: ["https://a"], ca_cert: c, ca_key: k}, invalid: is not a host name}
- {name: is not always due, resource: {certificate: /c, key: /k, names: [a], ca_cert: c, ca_key: k, valid_for: 30d, renew_before: 30d}, invalid: less than valid_for}
- {name: keeps its key from others, resource: {certificate: /c, key: /k, names: [a], ca_cert: c, ca_key: k, mode: "0644"}, invalid: any user}
- {name: takes no mode that may leave the key open, resource: {certificate: /c, key: /k, names: [a], ca_cert: c, ca_key: k, mode: g+r}, invalid: any user}
- name: does not share its key
  resource: {certificate: /c, key: /k, names: [a], ca_cert: c, ca_key: k}
  others: [{file: /k, content: x}]
  conflict: would undo each other's changes to /k
