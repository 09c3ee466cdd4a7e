modules: [baseline, app]

app: {release: "1.0", workers: 4}
