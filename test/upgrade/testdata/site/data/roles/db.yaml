modules: [app]
