- name: declares nothing without config
  exactly: true

- name: lets Debian resolve its own name
  config: {hostname: web1.example.com}
  resources:
    hostname[web1.example.com]:
    line[own host name]: {path: /etc/hosts, line: 127.0.1.1 web1.example.com web1}

- name: names the zone in both places on Debian 12
  config: {timezone: Europe/Dublin}
  resources:
    symlink[/etc/localtime]: {target: /usr/share/zoneinfo/Europe/Dublin}
    file[/etc/timezone]: {content: "Europe/Dublin\n"}

- name: leaves out /etc/timezone on Debian 13
  config: {timezone: UTC}
  facts: {os: {family: debian, distro: debian, release: 13}}
  absent: ["file[/etc/timezone]"]

- name: needs neither extra file on redhat
  config: {hostname: web1, timezone: UTC}
  facts: {os: {family: redhat, distro: rocky, release: 9}}
  exactly: true
  resources:
    hostname[web1]:
    package[tzdata]:
    symlink[/etc/localtime]:

- name: refuses a zone that leaves the folder
  config: {timezone: ../../../etc/shadow}
  error: system.timezone

- name: refuses a second line in a host name
  config: {hostname: "web1\n192.0.2.1 bank"}
  error: system.hostname

- name: leaves a line that has the name as it is
  config: {hostname: web1}
  collected: {hosts: "127.0.1.1\tWeb1.example.org web1 wiki\n"}
  resources:
    line[own host name]: {line: "127.0.1.1\tWeb1.example.org web1 wiki"}

- name: keeps the domain, the aliases and the comment through a renaming
  config: {hostname: web1}
  facts: {hostname: old}
  collected: {hosts: "127.0.1.1 old.example.org old wiki # ours\n127.0.1.1 other\n"}
  resources:
    line[own host name]: {line: "127.0.1.1 web1.example.org web1 wiki # ours", match: {contains: ours$}}

- name: puts a qualified name first
  config: {hostname: web1.example.com}
  facts: {hostname: old}
  collected: {hosts: "127.0.1.1 old.example.org old wiki\n"}
  resources:
    line[own host name]: {line: 127.0.1.1 web1.example.com web1 wiki}

- name: gives no loopback address to a name that has a real one
  config: {hostname: web1}
  collected: {hosts: "192.0.2.10 web1.example.org web1\n"}
  absent: ["line[own host name]"]

- name: nor to its short form
  config: {hostname: web1.example.org}
  collected: {hosts: "192.0.2.10 web1\n"}
  resources:
    line[own host name]: {line: 127.0.1.1 web1.example.org}
