def resources(config, node):
    home = "/tmp/suil-upgrade/nodes/" + node.name
    file(home + "/motd", content = "version %d, with %s\n" % (config.version, " ".join(config.peers)))
    file(home + "/private", content = "private %d\n" % config.version, sensitive = config.version < 3)
    if config.version < 3:
        file(home + "/legacy", content = "legacy\n")

    # Only the step to version 2 changes the settings, so a later restart can only be an owed one.
    settings = file(home + "/app.conf", content = "workers = %d\n" % min(config.version, 2))
    command("restart app", run = "[ ! -e broken ] && echo restarted >>restarts", cwd = home, on_refresh = True, subscribe = [settings])
