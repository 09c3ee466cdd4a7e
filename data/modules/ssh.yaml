ssh:
  settings:
    PasswordAuthentication: no
    X11Forwarding: no
  # Every node knows every other's host keys.
  known_hosts: !LOOKUP
    field: facts.ssh_host_keys
    format: "{node} {value}"
