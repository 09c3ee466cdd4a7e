def resources(config, node):
    # Sorted, a mount point comes before those inside it.
    paths = sorted(config.filesystems)

    for path in reversed(paths):
        if config.filesystems[path].state == "absent":
            mount(path, state = "absent", guard = guard_of(config.filesystems[path], config))

    for path in paths:
        fs = config.filesystems[path]
        if fs.state == "present":
            mount(path, source = fs.source, type = fs.type, options = fs.options, guard = guard_of(fs, config))

def guard_of(entry, config):
    return config.guard if entry.guard == None else entry.guard
