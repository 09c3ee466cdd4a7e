HOSTS = "/etc/hosts"
OWN_ADDRESS = "127.0.1.1"

def resolve_own_name(name, node, guard):
    """Puts the host name on the 127.0.1.1 line, unless another line gives it an address."""
    texts = [text.rstrip("\r") for text in (node.collected.get("hosts") or "").splitlines()]
    own = [text for text in texts if words(text)[:1] == [OWN_ADDRESS]]
    current = ([text for text in own if has(words(text), name)] + own + [""])[0]
    elsewhere = [word for text in texts if text not in own for word in words(text)[1:]]
    old = words(current)[1:]
    names = old if has(elsewhere, name) else [n for n in renamed(old, node.facts.hostname, name) if has(old, n) or not has(elsewhere, n)]
    if not names:
        return

    wanted = current
    if names != old:
        _, mark, comment = current.partition("#")
        wanted = " ".join([OWN_ADDRESS] + names + ([mark + comment] if mark else []))
    match = regex_escape(current) + "$" if len(own) > 1 else r"\s*127\.0\.1\.1\s"
    line("own host name", path = HOSTS, match = "^" + match, line = wanted, guard = guard)

def renamed(names, old, new):
    """Returns a line's names for a host that was called old. Its domain and its aliases stay."""
    short = first_label(new)
    if has(names, new) and has(names, short):
        return names

    # The first name is what `hostname --fqdn` prints.
    first = [new] if new != short else []
    rest = []
    for name in names:
        label, dot, domain = name.partition(".")
        if label.lower() == short.lower() and dot:
            first.append(name)
        elif label.lower() != first_label(old).lower():
            rest.append(name)
        elif dot and new == short:
            first.append(short + dot + domain)
    unique = []
    for name in first + [short] + rest:
        if not has(unique, name):
            unique.append(name)
    return unique

def words(text):
    return text.partition("#")[0].split()

def first_label(name):
    return name.partition(".")[0]

def has(names, name):
    return name.lower() in [n.lower() for n in names]
