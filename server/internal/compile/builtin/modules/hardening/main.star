load("controls.star", "CONTROLS")

# An sshd that got its ports from a socket unit may lose them in a reload. Open sessions survive a restart.
RELOAD = """
if systemctl --quiet is-active {unit}.socket; then action=try-restart; else action=try-reload-or-restart; fi
systemctl $action {unit}.service
"""

def resources(config, node):
    for name in config.tags:
        if name not in CONTROLS:
            fail("tags names %s, which is not a control" % name)
    for name in config.exceptions:
        if name not in CONTROLS or not name.startswith("sshd_"):
            fail("exceptions names %s, which is not a control of sshd" % name)

    settings = []
    for name, declare in CONTROLS.items():
        if config.controls[name]:
            area = name.partition("_")[0]
            own = {"exceptions": config.exceptions[name]} if name in config.exceptions else {}
            declared = declare(node, tags = ["hardening", area, name] + config.tags.get(name, []), guard = config.guard, **own)
            settings += declared if area == "sshd" else []

    # These take away the files of controls that have been turned off. The module sysctl declares the first too.
    directory("/etc/sysctl.d", create = False, follow = True, purge = True, purge_match = "90-suil-*.conf")
    dropped = directory("/etc/ssh/sshd_config.d", create = False, follow = True, purge = True, purge_match = "01-suil-*.conf", guard = config.guard)

    unit = "sshd" if node.facts.os.family == "redhat" else "ssh"
    command("reload sshd for hardening", run = RELOAD.format(unit = unit), live = True, on_refresh = True, subscribe = settings + [dropped], guard = config.guard)
