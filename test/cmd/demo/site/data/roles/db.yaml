modules: [app]

app:
  port: 5432
