# What every node has, whatever its role.
modules: [base, nftables, hosts, certificates]

certificates:
  ca: {trust: yes}

hosts:
  entries: !LOOKUP
    field: {name: name, ip: vars.address}
    self: exclude
