modules: [baseline, database]
