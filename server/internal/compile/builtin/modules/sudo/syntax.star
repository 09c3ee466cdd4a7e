"""How rules and defaults are written in sudoers."""

def default(text):
    """Returns an item of defaults as a line."""
    text = text.strip()
    return text if text.startswith("Defaults") else "Defaults " + text

def specifications(rule):
    """Returns a rule's lines."""
    who = [account(name) for name in rule.users] + [account("%" + name) for name in rule.groups]
    if not who:
        fail("rule %s names no users and no groups" % rule.name)

    tags = "".join([tag.upper() + ": " for tag in ["nopasswd", "setenv", "noexec"] if rule[tag]])
    commands = ", ".join([command(rule, text) for text in rule.commands])
    return ["%s ALL=(%s) %s%s" % (", ".join(who), runas, tags, commands) for runas in targets(rule.runas or ["root"])]

def targets(runas):
    """Gives each user:group a line of its own, since sudo allows any user of a line with any of its groups."""
    users = [account(name) for name in runas if ":" not in name]
    pairs = [":".join([name and account(name) for name in pair.split(":")]) for pair in runas if ":" in pair]
    return ([", ".join(users)] if users else []) + pairs

def account(name):
    """Protects a name that sudo could take for a keyword, an alias or two words."""
    if "\\" in name:  # Between quotes, sudo and sudo-rs disagree on what a backslash means.
        return name.replace("\\", "\\\\").replace(" ", "\\ ")
    return '"%s"' % name if name != "ALL" and (" " in name or name != name.lower()) else name

def parts(text):
    """Splits a command into its ! if any, its path and its arguments."""
    path, _, arguments = text.strip().removeprefix("!").partition(" ")
    return "!" if text.startswith("!") else "", path, arguments.strip()

def has_pattern(rule):
    return any([part.startswith("^") for text in rule.commands for part in parts(text)])

def command(rule, text):
    ban, path, arguments = parts(text)
    path = pattern(rule, path) if path.startswith("^") else escape(path)
    if arguments.startswith("^"):
        arguments = pattern(rule, arguments)
    else:
        # Wildcard matching takes a backslash too, unless that is meant to protect what follows.
        arguments = escape(each_escape(arguments, lambda c: "\\" + c if c and c in "*?[]!^\\ ,:=#" else "\\\\" + c))
    return ban + path + (arguments and " " + arguments)

def pattern(rule, text):
    """sudo reads a regular expression as it stands, up to the first $ that is not escaped."""
    unescaped = each_escape(text, lambda c: "x")
    if unescaped.find("$") != len(unescaped) - 1:
        fail("rule %s: %s starts with ^, so sudo takes it for a regular expression, which must end at its only $" % (rule.name, text))
    return each_escape(text, lambda c: "#" if c == "#" else "\\" + c).replace("#", "\\#")

def each_escape(text, replace):
    """Replaces each backslash and the character after it, if any, with replace(character)."""
    pieces = []
    for piece in regex_findall(text, r"\\.?|[^\\]+"):
        pieces.append(replace(piece[1:]) if piece.startswith("\\") else piece)
    return "".join(pieces)

def escape(text):
    """Keeps a command from ending early, and so from starting another."""
    for special in "\\,:=#".elems():
        text = text.replace(special, "\\" + special)
    return text
