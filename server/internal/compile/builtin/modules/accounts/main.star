def resources(config, node):
    for g in config.groups:
        if g.state == "present":
            group(g.name, gid = g.gid, system = g.system)

    for u in config.users:
        if u.state == "present":
            add_user(u)
        else:
            user(u.name, state = "absent")

    for name, keys in keys_by_user(config.users).items():
        authorized_keys(name, keys = keys, exclusive = bool(keys), release = True)

    # A group cannot go while it is some user's primary group.
    for g in config.groups:
        if g.state == "absent":
            group(g.name, state = "absent")

def add_user(u):
    user(
        u.name,
        uid = u.uid,
        group = u.group,
        groups = u.groups,
        exclusive_groups = u.exclusive_groups,
        shell = u.shell,
        home = u.home,
        comment = u.comment,
        system = u.system,
        password_hash = u.password_hash,
    )

def keys_by_user(users):
    """Several layers may list one user. Each would otherwise remove the others' keys."""
    keys = {}
    for u in users:
        if u.state == "present":
            keys.setdefault(u.name, []).extend(u.ssh_keys or [])
    return keys
