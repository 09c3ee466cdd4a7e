def resources(config, node):
    file(
        config.path,
        content = template("MODULE.conf.j2"),
        mode = "0600" if config.password else "0644",
    )
