app:
  peers: !LOOKUP {field: facts.hostname, role: db, format: "{node}={value}", optional: true}
