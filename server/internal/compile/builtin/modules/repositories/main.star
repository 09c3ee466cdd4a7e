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
            apt_repository(repo)
        purge([APT_SOURCES, APT_KEYS], **APT_CHECK)
    elif node.facts.os.family == "redhat":
        for repo in config.dnf:
            dnf_repository(repo)
        purge([DNF_SOURCES, DNF_KEYS])

def apt_repository(repo):
    if repo.key and repo.signed_by:
        fail("repository %s has both key and signed_by" % repo.name)

    # apt refuses to do anything at all while one of its sources is malformed.
    for suite in repo.suites:
        if suite.endswith("/") == bool(repo.components):
            fail("repository %s: suite %s %s" % (repo.name, suite, "takes no components" if repo.components else "needs components"))
    for uri in repo.uris:
        if ":" not in uri:
            fail("repository %s: each of uris needs a scheme, such as https: or file:" % repo.name)

    keyring = signing_key(APT_KEYS, repo, **APT_CHECK) if repo.key else repo.signed_by
    file("%s/suil-%s.sources" % (APT_SOURCES, repo.name), content = template("apt.sources.j2", repo = repo, keyring = keyring), **APT_CHECK)

def dnf_repository(repo):
    if not (repo.baseurl or repo.metalink or repo.mirrorlist):
        fail("repository %s needs a baseurl, a metalink or a mirrorlist" % repo.name)

    keys = (["file://" + signing_key(DNF_KEYS, repo)] if repo.key else []) + (repo.gpgkey or [])
    file("%s/suil-%s.repo" % (DNF_SOURCES, repo.name), content = template("dnf.repo.j2", repo = repo, keys = keys))

def signing_key(folder, repo, **check):
    """Installs a repository's key, and returns its path."""
    path = "%s/suil-%s.asc" % (folder, repo.name)
    file(path, content = repo.key.strip() + "\n", mode = "0644", **check)
    return path

def purge(folders, **check):
    for folder in folders:
        directory(folder, create = False, follow = True, purge = True, purge_match = "suil-*", **check)
