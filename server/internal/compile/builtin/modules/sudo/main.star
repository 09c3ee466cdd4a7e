load("syntax.star", "default", "has_pattern", "specifications")

# One file keeps the rules in order, under a name that sudo does not skip.
DROP_IN = "/etc/sudoers.d/suil"
SUDOERS = ["/etc/sudoers", "/etc/sudoers.d"]

INCLUDED = """
grep -Eq '^[@#]includedir[[:space:]]+/etc/sudoers\\.d/?[[:space:]]*$' /etc/sudoers && exit
echo 'sudo would ignore these rules: add "@includedir /etc/sudoers.d" to /etc/sudoers'
exit 1
"""

# An older sudo would take a regular expression for plain text, so that a ban would ban nothing.
PATTERNS = """
echo 'root ALL = ^/bin/true$' | visudo -c -f - >/dev/null 2>&1 && exit
echo 'this sudo has no regular expressions: they need sudo 1.9.10 or later, and not sudo-rs'
exit 1
"""

def resources(config, node):
    if not config.rules and not config.defaults:
        file(DROP_IN, state = "absent", guard = config.guard)
        return

    package("sudo", guard = config.guard)
    check("sudo reads /etc/sudoers.d", run = INCLUDED, reads = SUDOERS, timeout = "10s")
    if any([has_pattern(rule) for rule in config.rules]):
        check("sudo has regular expressions", run = PATTERNS, timeout = "10s")
    defaults = [default(text) for text in config.defaults]
    file(
        DROP_IN,
        content = template("sudoers.j2", defaults = defaults, rules = [(rule.name, specifications(rule)) for rule in config.rules]),
        owner = "root",
        group = "root",
        mode = "0440",
        sensitive = False,
        validate = ["visudo", "-c", "-f", "%s"],
        # Someone else's broken file is no reason to refuse a sound one.
        validate_set = "visudo -c >/dev/null",
        validate_reads = SUDOERS,
        tolerate_errors = True,
        guard = config.guard,
    )
