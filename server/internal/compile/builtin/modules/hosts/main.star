HOSTS = "/etc/hosts"
BLOCK = "hosts"

def collect(config, node):
    return {"hosts": probe.file(HOSTS)} if config.entries else {}

def resources(config, node):
    if not config.entries:
        block(BLOCK, path = HOSTS, state = "absent", guard = config.guard)
        return

    addresses = addresses_by_name(config.entries)
    for text in set(outside_block(node.collected.get("hosts") or "")):
        drop_stale_names(text, addresses, config.guard)

    lines = [" ".join([ip, entry.name] + entry.aliases) for entry in config.entries for ip in entry.ip]
    block(BLOCK, path = HOSTS, content = "\n".join(lines), guard = config.guard)

def key(name, ip):
    """A name has one address in each family, and its case does not count."""
    return (name.lower(), "IPv6" if ":" in ip else "IPv4")

def addresses_by_name(entries):
    addresses = {}
    for entry in entries:
        for ip in entry.ip:
            if not is_ip(ip):
                fail("%s: %s is not an IP address" % (entry.name, ip))
            for name in [entry.name] + entry.aliases:
                first = addresses.setdefault(key(name, ip), ip)
                if first != ip:
                    fail("%s is both %s and %s: to change an entry from a lower layer, use !merge" % (name, first, ip))
    return addresses

def outside_block(content):
    before, _, rest = content.partition("# BEGIN suil: " + BLOCK)
    after = rest.partition("# END suil: " + BLOCK)[2]
    return [text.rstrip("\r") for text in (before + after).splitlines()]

def drop_stale_names(text, addresses, guard):
    """Takes out of someone else's line the names that now have another address."""
    entry, mark, comment = text.partition("#")
    words = entry.split()
    if not words or words[0] == "::1" or words[0].startswith("127."):
        return

    ip, names = words[0], words[1:]
    kept = [name for name in names if addresses.get(key(name, ip), ip) == ip]
    if kept == names:
        return

    rest = ([ip] + kept if kept else []) + ([mark + comment] if mark else [])
    if rest:
        line("without stale names: " + " ".join(words), path = HOSTS, line = " ".join(rest), match = "^%s$" % regex_escape(text), guard = guard)
    else:
        line("stale: " + " ".join(words), path = HOSTS, line = text, state = "absent", guard = guard)
