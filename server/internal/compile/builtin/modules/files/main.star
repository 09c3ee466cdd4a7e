def resources(config, node):
    for path, d in config.directories.items():
        directory(path, guard = guard_of(d, config), **pick(d, "owner", "group", "mode", "deep", "file_mode", "purge", "recursive", "allow_loss", "state"))

    for path, a in config.archives.items():
        archive(path, source = of_site(a.source), **options(a, config, "url", "sha256", "strip", "exclude", "owner", "group", "allow_loss"))

    for path, t in config.trees.items():
        tree(path, source = of_site(t.source), **options(t, config, "purge", "exclude", "owner", "group", "file_mode", "dir_mode", "validate_set", "allow_loss"))

    for path, f in config.files.items():
        regular_file(path, f, config, node)

    for path, link in config.links.items():
        symlink(path, **options(link, config, "target", "allow_loss", "state"))

    for edit in config.lines:
        line(edit.name, **options(edit, config, "path", "line", "match", "insert_after", "insert_before", "backrefs", "state"))

    for path, p in config.permissions.items():
        permissions(path, **options(p, config, "owner", "group", "mode", "follow"))

def regular_file(path, f, config, node):
    if f.state == "absent":
        file(path, **options(f, config, "state"))
        return

    origins = [key for key in ["content", "source", "template", "url"] if f[key] != None]
    if len(origins) > 1:
        fail("%s has %s: keep one, and drop the rest with !delete" % (path, " and ".join(origins)))
    if f.sha256 and not f.url:
        fail("%s has a sha256 but no url" % path)
    if f.url and f.replace == False:
        fail("%s has a url, so it is always replaced if its hash differs: drop replace" % path)

    attributes = options(f, config, "owner", "group", "mode", "validate", "validate_reads", "follow", "sensitive", "allow_loss")
    if f.url:
        download(path, url = f.url, sha256 = f.sha256, **attributes)
    else:
        content = template(of_site(f.template), vars = node.vars | f.vars) if f.template else f.content
        file(path, content = content, source = of_site(f.source), replace = f.replace, **attributes)

def options(entry, config, *keys):
    """Returns some keys of an entry as attributes, with its guard and the services that it refreshes."""
    return dict(pick(entry, *keys), notify = services(entry.notify), reload = services(entry.reload), guard = guard_of(entry, config))

def pick(entry, *keys):
    return {key: entry[key] for key in keys}

def of_site(name):
    return "site:" + name if name else None

def services(names):
    return ["service[%s]" % name for name in names]

def guard_of(entry, config):
    return config.guard if entry.guard == None else entry.guard
