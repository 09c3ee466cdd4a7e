UNITS = "/etc/systemd/system"
SUFFIXES = (".service", ".socket", ".timer", ".path", ".target", ".mount", ".automount", ".swap", ".slice")

def collect(config, node):
    return {"drop_ins": probe.glob(UNITS + "/*.d/suil-*.conf")}

def resources(config, node):
    files = {}
    for u in config.units:
        if u.state == "present":
            for path, sections in unit_files(u).items():
                files[path] = file(path, content = template("unit.j2", sections = sections), guard = guard_of(u, config))

    for path in node.collected.drop_ins:
        if path not in files:
            files[path] = file(path, state = "absent", guard = config.guard)

    for u in config.units:
        if u.state == "absent":
            remove(u, guard_of(u, config))
        elif "@." not in full_name(u):  # A template is only files: its instances run.
            own = [files[path] for path in files if configures(path, full_name(u))]
            service(u.name, running = u.running, enabled = u.enabled, masked = u.masked, subscribe = own, guard = guard_of(u, config))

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
    return owner in [unit, regex_replace(unit, r"@.*\.", "@.")]

def remove(u, guard):
    stopped = [] if "@." in full_name(u) else [service(u.name, running = False, enabled = False, guard = guard)]
    file(UNITS + "/" + full_name(u), state = "absent", require = stopped, guard = guard)

def guard_of(entry, config):
    return config.guard if entry.guard == None else entry.guard
