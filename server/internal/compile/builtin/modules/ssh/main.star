load("ports.star", "open_port")
load("settings.star", "directives", "endpoints", "reported", "values")
load("subsystems.star", "DISABLED", "MAIN", "make_way", "subsystems")

# sshd keeps the first value that it reads, and systemd the last.
DROP_IN = "/etc/ssh/sshd_config.d/00-suil.conf"
SOCKET_DROP_IN = "/etc/systemd/system/%s.socket.d/zz-suil.conf"

FAMILY_INPUTS = {"debian": ["/etc/default/ssh", "/run/sshd"], "redhat": ["/etc/sysconfig/sshd"]}

LOOPBACK = {"": "localhost", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}

def collect(config, node):
    return {"main": probe.file(MAIN)} if subsystems(config.settings) else {}

def resources(config, node):
    unit = "sshd" if node.facts.os.family == "redhat" else "ssh"
    listens = values(config.settings, "port") or values(config.settings, "listenaddress")
    listening = endpoints(config.settings) if listens else []
    configured = config.settings or config.match
    verify = ["sh", "-c", SSHD_PRELUDE + template("verify.sh.j2"), "verify", DROP_IN] + reported(config.settings)
    reads = inputs(config.settings, node)

    if config.open_ports:
        for port in sorted(set([port for _, port in listening if port != "22"])):
            open_port(port)

    overridden = make_way(subsystems(config.settings), node.collected.get("main") or "", verify, reads, config.guard)
    if configured:
        content = template("sshd.conf.j2", directives = directives)
        settings = file(DROP_IN, content = content, owner = "root", mode = "0600", sensitive = False, validate_set = verify, validate_reads = reads, guard = config.guard)
    else:
        settings = file(DROP_IN, state = "absent", validate_set = ["sshd", "-t"], validate_reads = reads, guard = config.guard)

    # Where systemd listens on sshd's behalf, it must be told the ports as well.
    if listening:
        socket = file(SOCKET_DROP_IN % unit, content = template("socket.conf.j2", listening = listening), guard = config.guard != False)
    else:
        socket = file(SOCKET_DROP_IN % unit, state = "absent", guard = config.guard != False)

    reload = template("reload.sh.j2", unit = unit, drop_in = DROP_IN, main = MAIN, disabled = DISABLED)
    command("reload sshd", run = reload, on_refresh = True, subscribe = [settings, socket] + overridden, guard = config.guard)

    # Another file may have come to override these settings since they were written.
    if configured:
        check("sshd uses its settings", run = verify, reads = reads, timeout = "10s")
    for address, port in listening:
        check("sshd listens on %s:%s" % (address or "*", port), tcp = "%s:%s" % (LOOPBACK.get(address, address), port), timeout = "10s")

    known_hosts(config.known_hosts)

def inputs(settings, node):
    """Returns the paths on which sshd's verdict on its configuration depends."""
    keys = [path for path in values(settings, "hostkey") + values(settings, "hostcertificate") if regex_search(path, "^(/[^/.][^/]*)+$")]
    return ["/etc/ssh", "/etc/systemd/system"] + FAMILY_INPUTS.get(node.facts.os.family, []) + keys

def known_hosts(lines):
    # ssh reads this file as well as ssh_known_hosts, which is left for a site to manage whole.
    path = "/etc/ssh/ssh_known_hosts2"
    if lines:
        file(path, mode = "0644", guard = False)
        block("known hosts", path = path, content = "\n".join(lines), guard = False)
    else:
        block("known hosts", path = path, state = "absent", guard = False)
