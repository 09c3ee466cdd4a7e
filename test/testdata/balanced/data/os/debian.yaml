packages: {install: [rsync]}
system: {timezone: America/Lima}
accounts:
  groups: [{name: support, gid: 4000}]
  users:
    - name: publisher
      groups: support
      ssh_keys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB
sudo:
  rules: [{name: support, groups: support, commands: /usr/bin/journalctl, nopasswd: yes}]
ssh:
  settings: {PermitRootLogin: no}
sysctl:
  settings: {net.ipv4.tcp_fin_timeout: 20}
nftables:
  input:
    policy: drop
    rules: [{name: ssh, tcp: 22}]
