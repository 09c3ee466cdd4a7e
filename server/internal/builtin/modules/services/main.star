UNITS = "/etc/systemd/system"
SUFFIXES = (".service", ".socket", ".timer", ".path", ".target", ".mount", ".automount", ".swap", ".slice")

def collect(config, node):
    return {"drop_ins": probe.glob(UNITS + "/*.d/suil-*.conf")}

def resources(config, node):
    wanted = {}
    for u in config.units:
        if u.state == "present":
            wanted |= unit_files(u)

    changes = {path: file(path, content = template("unit.j2", sections = sections), mode = "0644") for path, sections in wanted.items()}
    for path in node.collected.get("drop_ins") or []:
        if path not in wanted:
            changes[path] = file(path, state = "absent")

    for u in config.units:
        if u.state == "absent":
            remove(u)
        elif "@." not in full_name(u):  # A template is only files: its instances run.
            own = [change for path, change in changes.items() if configures(path, full_name(u))]
            service(u.name, running = u.running, enabled = u.enabled, masked = u.masked, subscribe = own)

def full_name(u):
    return u.name if u.name.endswith(SUFFIXES) else u.name + ".service"

def unit_files(u):
    """Returns the sections of each of a unit's files, by path."""
    path = UNITS + "/" + full_name(u)
    if u.unit and u.masked:
        fail("%s cannot be masked: the mask would take the place of its unit file" % u.name)
    drop_ins = {"%s.d/suil-%s.conf" % (path, name): sections for name, sections in u.drop_ins.items()}
    return ({path: u.unit} if u.unit else {}) | drop_ins

def configures(path, unit):
    """Reports whether a file belongs to a unit, or to the template of which it is an instance."""
    owner = path.removeprefix(UNITS + "/").partition("/")[0].removesuffix(".d")
    return owner in [unit, "%s@.%s" % (unit.partition("@")[0], unit.rpartition(".")[2]) if "@" in unit else unit]

def remove(u):
    stopped = [] if "@." in full_name(u) else [service(u.name, running = False, enabled = False)]
    file(UNITS + "/" + full_name(u), state = "absent", require = stopped)
