"""How settings are written in sshd_config."""

# A list is one line of words, except for these keywords.
ONE_TO_A_LINE = ["hostcertificate", "hostkey", "listenaddress", "port", "subsystem"]
COMMA_SEPARATED = ["ciphers", "logverbose", "macs"]

# sshd -T reports these keywords under their present names.
RENAMED = {
    "challengeresponseauthentication": "kbdinteractiveauthentication",
    "hostbasedacceptedkeytypes": "hostbasedacceptedalgorithms",
    "pubkeyacceptedkeytypes": "pubkeyacceptedalgorithms",
}

def directives(settings):
    """Returns the lines that say the settings."""
    lines, seen = [], set()

    # A ListenAddress takes only the ports that came before it, in older versions.
    for keyword in sorted(settings, key = lambda k: k.lower() != "port"):
        lower = keyword.lower()
        if lower in ["include", "match"]:
            fail("%s is not a setting: put conditional settings under match" % keyword)
        if lower in seen:
            fail("%s is set twice, in different cases" % keyword)
        seen.add(lower)

        words = values(settings, lower)
        if lower not in ONE_TO_A_LINE:
            commas = lower in COMMA_SEPARATED or lower.endswith(("algorithms", "keytypes"))
            words = [("," if commas else " ").join(words)]
        lines += [keyword + " " + word for word in words]
    return lines

def values(settings, keyword):
    """Returns the values of a lower-case keyword, however the data spells it."""
    for key, value in settings.items():
        if key.lower() == keyword:
            return [text(v) for v in (value if type(value) == "list" else [value])]
    return []

def text(value):
    if type(value) == "bool":
        return "yes" if value else "no"
    return str(value).rstrip("\n")  # A folded scalar of YAML ends in a newline.

def reported(settings):
    """Returns the keywords under which sshd -T may report the settings."""
    keywords = [key.lower() for key in settings]
    return keywords + [RENAMED[k] for k in keywords if k in RENAMED]

def endpoints(settings):
    """Returns the (address, port) pairs to listen on. An empty address is any."""
    ports = values(settings, "port") or ["22"]
    pairs = []
    for listen in values(settings, "listenaddress") or [""]:
        address = listen.partition(" ")[0]
        if address.count(":") > 1 and not address.startswith("["):
            address = "[%s]" % address
        host, colon, port = address.rpartition(":")
        if colon and port.isdigit():
            pairs.append((host, port))
        else:
            pairs += [(address, port) for port in ports]
    return pairs
