def resources(config, node):
    for key, value in config.settings.items():
        sysctl(key, value = value, guard = config.guard)

    # Each sysctl resource keeps one such file, which the purge spares.
    directory("/etc/sysctl.d", create = False, follow = True, purge = True, purge_match = "90-suil-*.conf", guard = config.guard)
