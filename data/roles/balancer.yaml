groups: [servers, secrets]  # data/README.md says how to make the second
modules: [haproxy]

haproxy:
  names: [shop.example.com, 10.213.0.11]
  backends: !LOOKUP {field: {name: name, address: vars.address}, role: app}
