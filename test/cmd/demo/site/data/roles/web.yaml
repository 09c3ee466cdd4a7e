modules: [app]

app:
  workers: 4
  database: !LOOKUP {field: vars.address, role: db, one: true}
