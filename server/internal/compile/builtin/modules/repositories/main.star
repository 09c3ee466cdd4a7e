APT_SOURCES = "/etc/apt/sources.list.d"
APT_KEYS = "/etc/apt/keyrings"
DNF_SOURCES = "/etc/yum.repos.d"
DNF_KEYS = "/etc/pki/rpm-gpg"

def resources(config, node):
    if node.facts.os.family == "debian":
        for repo in config.apt:
            apt_repository(repo)
        purge(APT_SOURCES, APT_KEYS)
    elif node.facts.os.family == "redhat":
        for repo in config.dnf:
            dnf_repository(repo)
        purge(DNF_SOURCES, DNF_KEYS)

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

    keyring = signing_key(APT_KEYS, repo) if repo.key else repo.signed_by
    file("%s/suil-%s.sources" % (APT_SOURCES, repo.name), content = template("apt.sources.j2", repo = repo, keyring = keyring))

def dnf_repository(repo):
    if not (repo.baseurl or repo.metalink or repo.mirrorlist):
        fail("repository %s needs a baseurl, a metalink or a mirrorlist" % repo.name)

    keys = (["file://" + signing_key(DNF_KEYS, repo)] if repo.key else []) + (repo.gpgkey or [])
    file("%s/suil-%s.repo" % (DNF_SOURCES, repo.name), content = template("dnf.repo.j2", repo = repo, keys = keys))

def signing_key(folder, repo):
    """Installs a repository's key, and returns its path."""
    path = "%s/suil-%s.asc" % (folder, repo.name)
    file(path, content = repo.key.strip() + "\n", mode = "0644")
    return path

def purge(*folders):
    for folder in folders:
        directory(folder, create = False, follow = True, purge = True, purge_match = "suil-*")
