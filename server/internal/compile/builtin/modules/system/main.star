def resources(config, node):
    if config.hostname:
        set_hostname(config.hostname, node.facts.os, config.guard)
    if config.timezone:
        set_timezone(config.timezone, node.facts.os, config.guard)

def set_hostname(name, os, guard):
    hostname(name, guard = guard)

    # Debian finds its own name in /etc/hosts, and sudo stalls on DNS if it is not there.
    if os.family == "debian":
        short = name.partition(".")[0]
        line(
            "own host name",
            path = "/etc/hosts",
            match = r"^127\.0\.1\.1\s",
            line = "127.0.1.1 " + (name if name == short else name + " " + short),
            guard = guard,
        )

def set_timezone(zone, os, guard):
    localtime = symlink(
        "/etc/localtime",
        target = "/usr/share/zoneinfo/" + zone,
        # A link that leads nowhere would silently mean UTC.
        validate_set = ["sh", "-c", 'test -f /etc/localtime || { echo "tzdata has no zone $0"; exit 1; }', zone],
        require = [package("tzdata", guard = guard)],
        guard = guard,
    )
    if has_timezone_file(os):
        file("/etc/timezone", content = zone + "\n", require = [localtime], guard = guard)

def has_timezone_file(os):
    """Debian 13 and Ubuntu 25 no longer keep the zone's name in /etc/timezone."""
    last = {"debian": 12, "ubuntu": 24}.get(os.distro)
    return last != None and os.release.isdigit() and int(os.release) <= last
