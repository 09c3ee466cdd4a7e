# Files are read in the order of their names, and the last option wins, as over those of systemd.conf.
SETTINGS = "/etc/modprobe.d/zz-suil-%s.conf"
AT_BOOT = "/etc/modules-load.d/suil-%s.conf"

# Both test the module $0. modprobe has nothing to do for one that is built in, or loaded under another name.
LISTED = 'lsmod | grep -q "^$0 "'
LOADED = LISTED + ' || { todo=$(modprobe --dry-run --verbose -- "$0") && test -z "$todo"; }'

def set_kernel_modules(config, guard):
    loaded, blacklisted, unloaded = [set([canonical(name) for name in config[key]]) for key in ["load", "blacklist", "unload"]]
    options = {}
    for name, parameters in config.options.items():
        options.setdefault(canonical(name), {}).update(parameters)
    for name in loaded & (blacklisted | unloaded):
        fail("the kernel module %s is under both load and %s: drop one with !delete" % (name, "blacklist" if name in blacklisted else "unload"))

    for name in loaded | blacklisted | unloaded | set(options):
        # A module that moves to another key must lose the files of the old one at once.
        settings = [own_file(SETTINGS % name, modprobe_lines(name, options.get(name), name in blacklisted), [], guard)]
        now = change_now(name, name in loaded, name in unloaded, settings, guard)

        # A module that does not load is not kept for the next boot.
        own_file(AT_BOOT % name, [name] if name in loaded else [], now if name in loaded else [], guard)

def canonical(name):
    """The kernel takes a hyphen for an underscore."""
    return name.replace("-", "_")

def modprobe_lines(name, parameters, blacklisted):
    lines = []
    if parameters:
        lines.append(" ".join(["options", name] + ["%s=%s" % (key, '"%s"' % value if " " in value else value) for key, value in parameters.items()]))
    if blacklisted:
        # Alone, blacklist only keeps the module from being loaded by an alias.
        lines += ["blacklist " + name, "install %s /bin/false" % name]
    return lines

def own_file(path, lines, require, guard):
    if not lines:
        return file(path, state = "absent", guard = guard)
    return file(path, content = "\n".join(["# Managed by Suil."] + lines) + "\n", mode = "0644", require = require, guard = guard)

def change_now(name, loaded, unloaded, require, guard):
    if loaded:
        return [command("load the kernel module " + name, run = ["modprobe", "--", name], unless = ["sh", "-c", LOADED, name], live = True, require = require, guard = guard)]
    if unloaded:
        return [command("unload the kernel module " + name, run = ["modprobe", "--remove", "--", name], unless = ["sh", "-c", "! " + LISTED, name], live = True, guard = guard)]
    return []
