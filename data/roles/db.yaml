groups: [servers, secrets]  # data/README.md says how to make the second
modules: [postgresql]

postgresql:
  database: shop
  clients: !LOOKUP {field: {name: name, address: vars.address}, role: app}
  settings:
    max_connections: 50
    log_min_duration_statement: 500ms

sysctl:
  settings:
    net.core.somaxconn: 2048
