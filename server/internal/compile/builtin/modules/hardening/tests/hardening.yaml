- name: leaves logins, forwarding and autoconfiguration alone by default
  resources:
    sshd_setting[X11Forwarding]: {value: "no", guard: true}
    sysctl[net.ipv4.tcp_syncookies]: {value: 1, optional: }
    sysctl[net.ipv6.conf.all.accept_redirects]: {value: 0, optional: true}
    permissions[/etc/shadow]: {owner: root, group: shadow, accept_groups: [root]}
    permissions[/etc/cron.daily]: {entries: true}
    command[reload sshd for hardening]: {refresh_on: "sshd_setting[X11Forwarding]", run: {contains: " ssh.service"}}
  absent:
    - sshd_setting[PermitRootLogin]
    - sshd_setting[PasswordAuthentication]
    - sshd_setting[AllowTcpForwarding]
    - sysctl[net.ipv4.ip_forward]
    - sysctl[net.ipv4.conf.all.rp_filter]
    - sysctl[net.ipv6.conf.all.accept_ra]

- name: turns controls on and off by name
  config: {controls: {sshd_x11_forwarding: no, sshd_root_password: yes, network_forwarding: yes}}
  resources:
    sshd_setting[PermitRootLogin]: {value: prohibit-password, accept: [forced-commands-only, "no"]}
    sysctl[net.ipv4.ip_forward]: {value: 0}
  absent: ["sshd_setting[X11Forwarding]"]

- name: lets the group ssh_keys read host keys on redhat
  facts: {os: {family: redhat, distro: rocky, release: 9}}
  resources:
    permissions[/etc/ssh/ssh_host_rsa_key]: {mode: "u-x,g-wx,o=", accept_groups: [ssh_keys]}
    permissions[/etc/shadow]: {group: root}
    command[reload sshd for hardening]: {run: {contains: sshd.service}}

- name: refuses a control that does not exist
  config: {controls: {sshd_password: no}}
  error: sshd_password

- name: refuses tags for a control that does not exist
  config: {tags: {sshd_password: [a]}}
  error: which is not a control

- name: tags each resource of a control, also with the site's own tags
  config: {tags: {files_cron: [AC-6]}}
  resources:
    permissions[/etc/crontab]: {tags: [hardening, files, files_cron, AC-6]}
    permissions[/etc/cron.d]: {tags: [AC-6]}

- name: refuses redirects on the interface that has the node's address
  facts:
    network:
      ipv4: 192.0.2.7
      interfaces: [{name: docker0, addresses: [172.17.0.1/16]}, {name: eth0.5, addresses: [192.0.2.7/24]}]
  resources:
    sysctl[net.ipv4.conf.eth0/5.accept_redirects]: {value: 0}
    sysctl[net.ipv6.conf.eth0/5.accept_redirects]: {value: 0, optional: true}
  absent: ["sysctl[net.ipv6.conf.docker0.accept_redirects]"]

- name: gives a control its exceptions
  config: {exceptions: {sshd_x11_forwarding: [User ann]}}
  resources:
    sshd_setting[X11Forwarding]: {exceptions: [User ann]}
    sshd_setting[LogLevel]: {exceptions: }

- name: refuses exceptions for a control that is not of sshd
  config: {exceptions: {files_cron: [User ann]}}
  error: not a control of sshd
