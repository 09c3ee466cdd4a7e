name: makes a login whole before it restricts sshd
modules:
  system: {hostname: web1}
  packages: {install: [zsh]}
  accounts: {users: [{name: ann, shell: /bin/zsh}]}
  sudo: {rules: [{name: ann, users: ann, commands: ALL}]}
  ssh: {settings: {AllowUsers: ann}}
  sysctl: {settings: {vm.swappiness: 10}}
order:
  - hostname[web1]
  - package[zsh]
  - user[ann]
  - file[/etc/sudoers.d/suil]
  - file[/etc/ssh/sshd_config.d/00-suil.conf]
  - sysctl[vm.swappiness]
