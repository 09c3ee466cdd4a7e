- name: only removes its own block without config
  exactly: true
  resources:
    block[hosts]: {path: /etc/hosts, state: absent}

- name: takes a moved name out of other lines, and nothing else
  config:
    entries: [{name: db, ip: [192.0.2.10, "2001:db8::10"], aliases: [sql]}]
  collected:
    hosts: |
      127.0.1.1 db
      192.0.2.1 DB legacy # rack 4
      2001:db8::1 sql
      192.0.2.10 db
      # 192.0.2.3 db
      # BEGIN suil: hosts
      192.0.2.9 db sql
      # END suil: hosts
  exactly: true
  resources:
    "line[without stale names: 192.0.2.1 DB legacy]": {line: "192.0.2.1 legacy # rack 4"}
    "line[stale: 2001:db8::1 sql]": {state: absent}
    block[hosts]: {content: "192.0.2.10 db sql\n2001:db8::10 db sql"}

- name: refuses two addresses of one family for a name
  config:
    entries:
      - {name: db, ip: 192.0.2.1}
      - {name: other, ip: 192.0.2.2, aliases: db}
  error: db is both 192.0.2.1 and 192.0.2.2

- name: refuses an address out of range
  config: {entries: [{name: db, ip: 192.0.2.256}]}
  error: 192.0.2.256 is not an IP address

- name: refuses a second line in a name
  config: {entries: [{name: "db\n192.0.2.2 bank", ip: 192.0.2.1}]}
  error: One host name
