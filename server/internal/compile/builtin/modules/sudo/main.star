# One file keeps the rules in order, under a name that sudo does not skip.
DROP_IN = "/etc/sudoers.d/suil"

INCLUDED = """
grep -Eq '^[@#]includedir[[:space:]]+/etc/sudoers\\.d/?[[:space:]]*$' /etc/sudoers && exit
echo 'sudo would ignore these rules: add "@includedir /etc/sudoers.d" to /etc/sudoers'
exit 1
"""

def resources(config, node):
    if not config.rules and not config.defaults:
        file(DROP_IN, state = "absent", guard = config.guard)
        return

    package("sudo", guard = config.guard)
    check("sudo reads /etc/sudoers.d", run = INCLUDED, timeout = "10s")
    file(
        DROP_IN,
        content = template("sudoers.j2", rules = [(rule.name, specification(rule)) for rule in config.rules]),
        owner = "root",
        group = "root",
        mode = "0440",
        sensitive = False,
        validate = ["visudo", "-c", "-f", "%s"],
        # Someone else's broken file is no reason to refuse a sound one.
        validate_set = "visudo -c >/dev/null",
        tolerate_errors = True,
        guard = config.guard,
    )

def specification(rule):
    """Returns a rule as a line of sudoers."""
    who = [account(name) for name in rule.users] + [account("%" + name) for name in rule.groups]
    if not who:
        fail("rule %s names no users and no groups" % rule.name)

    return "%s ALL=(%s) %s%s" % (
        ", ".join(who),
        ", ".join([account(name) for name in rule.runas or ["root"]]),
        "".join([tag.upper() + ": " for tag in ["nopasswd", "setenv", "noexec"] if rule[tag]]),
        ", ".join([escape(c) for c in rule.commands]),
    )

def account(name):
    """Quotes a name that sudo could take for a keyword, an alias or two words."""
    return name if name == "ALL" or (name.islower() and " " not in name) else '"%s"' % name

def escape(text):
    """Keeps a command from ending early, and so from starting another."""
    for special in "\\,:=#".elems():
        text = text.replace(special, "\\" + special)
    return text
