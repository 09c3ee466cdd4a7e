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
