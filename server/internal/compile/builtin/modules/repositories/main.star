APT_SOURCES = "/etc/apt/sources.list.d"
APT_KEYS = "/etc/apt/keyrings"
DNF_SOURCES = "/etc/yum.repos.d"
DNF_KEYS = "/etc/pki/rpm-gpg"

# apt refuses to do anything at all while two of its sources disagree. It names their address, but not their files.
APT_CHECK = {
    "validate_set": ["sh", "-c", """said=$(apt-get indextargets --no-release-info 2>&1 >/dev/null) && exit
printf '%s\\n' "$said"
printf '%s\\n' "$said" | sed -n 's|.* regarding source [^:]*:/*\\([^ ]*[^ /]\\).*|\\1|p' |
    grep -lsFf - /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources |
    sed 's/^/That source is listed in /'
exit 1"""],
    "tolerate_errors": True,
}

def resources(config, node):
    if node.facts.os.family == "debian":
        for repo in config.apt:
            apt_repository(repo, guard_of(repo, config))
        purge([APT_SOURCES, APT_KEYS], config.guard, **APT_CHECK)
    elif node.facts.os.family == "redhat":
        for repo in config.dnf:
            dnf_repository(repo, guard_of(repo, config))
        purge([DNF_SOURCES, DNF_KEYS], config.guard)

def apt_repository(repo, guard):
    if repo.key and repo.signed_by:
        fail("repository %s has both key and signed_by" % repo.name)

    # apt refuses to do anything at all while one of its sources is malformed.
    for suite in repo.suites:
        if suite.endswith("/") == bool(repo.components):
            fail("repository %s: suite %s %s" % (repo.name, suite, "takes no components" if repo.components else "needs components"))
    for uri in repo.uris:
        if ":" not in uri:
            fail("repository %s: each of uris needs a scheme, such as https: or file:" % repo.name)

    keyring = signing_key(APT_KEYS, repo, guard, **APT_CHECK) if repo.key else repo.signed_by
    file("%s/suil-%s.sources" % (APT_SOURCES, repo.name), content = template("apt.sources.j2", repo = repo, keyring = keyring), guard = guard, **APT_CHECK)

def dnf_repository(repo, guard):
    if not (repo.baseurl or repo.metalink or repo.mirrorlist):
        fail("repository %s needs a baseurl, a metalink or a mirrorlist" % repo.name)

    keys = (["file://" + signing_key(DNF_KEYS, repo, guard)] if repo.key else []) + (repo.gpgkey or [])
    file("%s/suil-%s.repo" % (DNF_SOURCES, repo.name), content = template("dnf.repo.j2", repo = repo, keys = keys), guard = guard)

def signing_key(folder, repo, guard, **check):
    """Installs a repository's key, and returns its path."""
    path = "%s/suil-%s.asc" % (folder, repo.name)
    file(path, content = repo.key.strip() + "\n", mode = "0644", guard = guard, **check)
    return path

def purge(folders, guard, **check):
    for folder in folders:
        directory(folder, create = False, follow = True, purge = True, purge_match = "suil-*", guard = guard, **check)

def guard_of(entry, config):
    return config.guard if entry.guard == None else entry.guard
