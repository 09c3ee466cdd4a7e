# No package can be under both keys of a pair.
CONTRADICTIONS = [
    ("remove", "install"),
    ("remove", "latest"),
    ("remove", "versions"),
    ("remove", "hold"),
    ("remove", "unhold"),
    ("latest", "versions"),
    ("latest", "hold"),
    ("hold", "unhold"),
]

def resources(config, node):
    for one, other in CONTRADICTIONS:
        for name in config[one]:
            if name in config[other]:
                fail("%s is under both %s and %s: drop one with !delete" % (name, one, other))

    for name in set(config.remove):
        package(name, state = "absent", guard = config.guard)

    holds = {name: True for name in config.hold} | {name: False for name in config.unhold}
    for name in set(config.install + config.latest + list(config.versions) + list(holds)):
        package(
            name,
            state = "latest" if name in config.latest else "present",
            version = config.versions.get(name),
            hold = holds.get(name),
            guard = config.guard,
        )
