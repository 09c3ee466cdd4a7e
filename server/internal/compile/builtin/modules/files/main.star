def resources(config, node):
    for path, d in config.directories.items():
        directory(path, owner = d.owner, group = d.group, mode = d.mode, deep = d.deep, file_mode = d.file_mode, purge = d.purge, recursive = d.recursive, state = d.state, guard = guard_of(d, config))

    for path, a in config.archives.items():
        archive(path, source = of_site(a.source), url = a.url, sha256 = a.sha256, strip = a.strip, exclude = a.exclude, owner = a.owner, group = a.group, notify = services(a), guard = guard_of(a, config))

    for path, t in config.trees.items():
        attributes = pick(t, "purge", "exclude", "owner", "group", "file_mode", "dir_mode", "validate_set")
        tree(path, source = of_site(t.source), notify = services(t), guard = guard_of(t, config), **attributes)

    for path, f in config.files.items():
        regular_file(path, f, node, guard_of(f, config))

    for path, link in config.links.items():
        symlink(path, target = link.target, state = link.state, notify = services(link), guard = guard_of(link, config))

    for edit in config.lines:
        attributes = pick(edit, "path", "line", "match", "insert_after", "insert_before", "backrefs", "state")
        line(edit.name, notify = services(edit), guard = guard_of(edit, config), **attributes)

    for path, p in config.permissions.items():
        permissions(path, owner = p.owner, group = p.group, mode = p.mode, follow = p.follow, notify = services(p), guard = guard_of(p, config))

def regular_file(path, f, node, guard):
    if f.state == "absent":
        file(path, state = "absent", notify = services(f), guard = guard)
        return

    origins = [key for key in ["content", "source", "template", "url"] if f[key] != None]
    if len(origins) > 1:
        fail("%s has %s: keep one, and drop the rest with !delete" % (path, " and ".join(origins)))
    if f.sha256 and not f.url:
        fail("%s has a sha256 but no url" % path)
    if f.url and f.replace == False:
        fail("%s has a url, so it is always replaced if its hash differs: drop replace" % path)

    attributes = pick(f, "owner", "group", "mode", "validate", "validate_reads", "follow", "sensitive")
    if f.url:
        download(path, url = f.url, sha256 = f.sha256, notify = services(f), guard = guard, **attributes)
    else:
        content = template(of_site(f.template), vars = node.vars | f.vars) if f.template else f.content
        file(path, content = content, source = of_site(f.source), replace = f.replace, notify = services(f), guard = guard, **attributes)

def pick(entry, *keys):
    return {key: entry[key] for key in keys}

def of_site(name):
    return "site:" + name if name else None

def services(item):
    return ["service[%s]" % name for name in item.notify]

def guard_of(entry, config):
    return config.guard if entry.guard == None else entry.guard
