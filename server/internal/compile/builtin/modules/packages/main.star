WANTED = ["install", "latest", "versions", "files", "hold", "unhold"]

# No package can be under both keys of a pair.
CONTRADICTIONS = [(gone, key) for gone in ["remove", "purge"] for key in WANTED] + [
    ("latest", "versions"),
    ("latest", "files"),
    ("latest", "hold"),
    ("hold", "unhold"),
]

def resources(config, node):
    for one, other in CONTRADICTIONS:
        for name in config[one]:
            if name in config[other]:
                fail("%s is under both %s and %s: drop one with !delete" % (name, one, other))

    # These go first, since a package that asks may come as another's dependency.
    if node.facts.os.family == "debian":
        for question, answer in config.debconf.items():
            debconf(question, value = value_of(answer), type = answer.type, package = answer.package, guard = config.guard)

    for name in set(config.remove + config.purge):
        package(name, state = "absent", purge = name in config.purge or None, guard = config.guard)

    for name, origin in config.files.items():
        if not origin.source and not origin.url:
            fail("packages.files.%s needs source or url" % name)

    holds = {name: True for name in config.hold} | {name: False for name in config.unhold}
    for name in set(config.install + config.latest + list(config.versions) + list(config.files) + list(holds)):
        origin = config.files.get(name, {})
        package(
            name,
            state = "latest" if name in config.latest else "present",
            version = config.versions.get(name),
            hold = holds.get(name),
            recommends = config.recommends,
            source = "site:" + origin.source if origin.get("source") else None,
            url = origin.get("url"),
            sha256 = origin.get("sha256"),
            guard = config.guard,
        )

    for name, choice in config.alternatives.items():
        alternative(name, path = choice.path, link = choice.link, priority = choice.priority, guard = config.guard)

def value_of(answer):
    """The schema leaves a boolean as it was written, and debconf knows only true and false."""
    if answer.type != "boolean" or type(answer.value) != "string":
        return answer.value
    words = {"yes": "true", "on": "true", "no": "false", "off": "false"}
    return words.get(answer.value.lower(), answer.value.lower())
