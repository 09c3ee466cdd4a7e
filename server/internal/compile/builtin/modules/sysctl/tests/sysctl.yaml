- name: only removes its own files without config
  exactly: true
  resources:
    directory[/etc/sysctl.d]: {create: false, purge: true, purge_match: 90-suil-*.conf}

- name: sets numbers and text
  config:
    settings: {vm.swappiness: 0, net.ipv4.ip_local_port_range: 20000 60999}
  resources:
    sysctl[vm.swappiness]: {value: 0}
    sysctl[net.ipv4.ip_local_port_range]: {value: 20000 60999}

- name: refuses a second line
  config:
    settings: {vm.swappiness: "1\nkernel.sysrq = 1"}
  error: value
