def resources(config, node):
    for g in config.groups:
        if g.state == "present":
            group(g.name, gid = g.gid, system = g.system, guard = guard_of(g, config))

    for u in config.users:
        if u.state == "present":
            add_user(u, guard_of(u, config))
        else:
            user(u.name, state = "absent", guard = guard_of(u, config))

    guards = {u.name: u.guard for u in config.users if u.guard != None}
    for name, keys in keys_by_user(config.users).items():
        authorized_keys(name, keys = keys, exclusive = bool(keys), release = True, guard = guards.get(name, config.guard))

    # A group cannot go while it is some user's primary group.
    for g in config.groups:
        if g.state == "absent":
            group(g.name, state = "absent", guard = guard_of(g, config))

def add_user(u, guard):
    user(
        u.name,
        uid = u.uid,
        group = u.group,
        groups = u.groups,
        exclusive_groups = u.exclusive_groups,
        shell = u.shell,
        home = u.home,
        create_home = u.create_home,
        comment = u.comment,
        system = u.system,
        password_hash = u.password_hash,
        password_min_days = u.password_min_days,
        password_max_days = u.password_max_days,
        password_warn_days = u.password_warn_days,
        password_inactive_days = u.password_inactive_days,
        expires = u.expires,
        guard = guard,
    )

def keys_by_user(users):
    """Several layers may list one user. Each would otherwise remove the others' keys."""
    keys = {}
    for u in users:
        if u.state == "present":
            keys.setdefault(u.name, []).extend(u.ssh_keys or [])
    return keys

def guard_of(entry, config):
    return config.guard if entry.guard == None else entry.guard
