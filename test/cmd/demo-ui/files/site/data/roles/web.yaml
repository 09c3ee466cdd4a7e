modules: [hardening, app]

app: {release: "1.0", workers: 4}
