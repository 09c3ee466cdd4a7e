def resources(config, node):
    if config.hostname:
        set_hostname(config.hostname, node.facts.os)
    if config.timezone:
        set_timezone(config.timezone, node.facts.os)

def set_hostname(name, os):
    hostname(name)

    # Debian finds its own name in /etc/hosts, and sudo stalls on DNS if it is not there.
    if os.family == "debian":
        short = name.partition(".")[0]
        line(
            "own host name",
            path = "/etc/hosts",
            match = r"^127\.0\.1\.1\s",
            line = "127.0.1.1 " + (name if name == short else name + " " + short),
        )

def set_timezone(zone, os):
    localtime = symlink(
        "/etc/localtime",
        target = "/usr/share/zoneinfo/" + zone,
        # A link that leads nowhere would silently mean UTC.
        validate_set = ["sh", "-c", 'test -f /etc/localtime || { echo "tzdata has no zone $0"; exit 1; }', zone],
        require = [package("tzdata")],
    )
    if has_timezone_file(os):
        file("/etc/timezone", content = zone + "\n", require = [localtime])

def has_timezone_file(os):
    """Debian 13 and Ubuntu 25 no longer keep the zone's name in /etc/timezone."""
    last = {"debian": 12, "ubuntu": 24}.get(os.distro)
    return last != None and os.release.isdigit() and int(os.release) <= last
