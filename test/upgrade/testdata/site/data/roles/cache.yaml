modules: [app, keys]
