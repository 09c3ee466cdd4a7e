load("hosts.star", "HOSTS", "resolve_own_name")
load("kernel.star", "set_kernel_modules")
load("locales.star", "set_locales")
load("swap.star", "set_swap", "swap_probes")

ZONES = "/usr/share/zoneinfo/"

# Each prints what the node has now if that is the zone $0, under whatever name, and else nothing.
SAME_LINK = 'test /etc/localtime -ef "%s$0" && readlink /etc/localtime | grep /zoneinfo/' % ZONES
SAME_NAME = 'name=$(cat /etc/timezone) && test "%s$name" -ef "%s$0" && echo "$name"' % (ZONES, ZONES)

def collect(config, node):
    probes = swap_probes(config.swap)
    if config.hostname and node.facts.os.family == "debian":
        probes["hosts"] = probe.file(HOSTS)
    if config.timezone:
        probes["link"] = probe.command(["sh", "-c", SAME_LINK, config.timezone], sensitive = False)
    if config.timezone and has_timezone_file(node.facts.os):
        probes["name"] = probe.command(["sh", "-c", SAME_NAME, config.timezone], sensitive = False)
    return probes

def resources(config, node):
    if config.hostname:
        hostname(config.hostname, guard = config.guard)

    # Debian finds its own name in /etc/hosts, and sudo stalls on DNS if it is not there.
    if config.hostname and node.facts.os.family == "debian":
        resolve_own_name(config.hostname, node, config.guard)
    if config.timezone:
        set_timezone(config.timezone, node, config.guard)
    set_locales(config.locale, config.locales, node, config.guard)
    set_kernel_modules(config.kernel_modules, config.guard)
    for path, swap in config.swap.items():
        set_swap(path, swap, node, config.guard)

def set_timezone(zone, node, guard):
    localtime = symlink(
        "/etc/localtime",
        target = printed(node, "link") or ZONES + zone,
        # A link that leads nowhere would silently mean UTC.
        validate_set = ["sh", "-c", 'test -f /etc/localtime || { echo "tzdata has no zone $0"; exit 1; }', zone],
        require = [package("tzdata", guard = guard)],
        guard = guard,
    )
    if has_timezone_file(node.facts.os):
        file("/etc/timezone", content = (printed(node, "name") or zone) + "\n", require = [localtime], guard = guard)

def printed(node, key):
    answer = node.collected.get(key)
    return answer.stdout.strip() if answer else ""

def has_timezone_file(os):
    """Debian 13 and Ubuntu 25 no longer keep the zone's name in /etc/timezone."""
    last = {"debian": 12, "ubuntu": 24}.get(os.distro)
    return last != None and os.release.isdigit() and int(os.release) <= last
