deployment:
  ssh_host: 127.0.0.1
  ssh_user: demo
  ssh_key: ../key
  sudo: no
