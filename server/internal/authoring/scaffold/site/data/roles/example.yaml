# A role lists modules and configures them. A node's own file overrides it.
modules: [hello]

hello:
  greeting: Welcome
