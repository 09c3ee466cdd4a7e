modules: [base, nftables, files, services]

packages:
  install: [memcached]

sysctl:
  settings:
    net.core.somaxconn: 2048

nftables:
  input:
    rules:
      - name: memcached for the web servers
        tcp: [11211]
        from: !LOOKUP {field: vars.address, role: web}

files:
  lines:
    - name: memcached listens on the network
      path: /etc/memcached.conf
      match: '^-l '
      line: -l 0.0.0.0
      notify: [memcached]

services:
  units:
    - name: memcached
      running: yes
      enabled: yes
      drop_ins:
        limits:
          Service: {LimitNOFILE: 8192}
