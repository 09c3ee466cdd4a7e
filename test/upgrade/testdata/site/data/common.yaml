deployment:
  ssh_user: tester
  ssh_port: 17822
  ssh_key: /tmp/suil-upgrade/credentials/key
  ssh_known_hosts_file: /tmp/suil-upgrade/credentials/known_hosts
  ssh_accept_unknown_hosts: yes
  sudo: no
  timeout: 10m
