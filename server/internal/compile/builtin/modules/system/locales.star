# Succeeds if the node can use each locale that it is given. locale complains of one that it cannot.
USABLE = 'for name do test -z "$(LC_ALL=$name locale 2>&1 >/dev/null)" || { echo "the node has no locale $name"; exit 1; }; done'

# Succeeds if the C library has the source $0 and the character set $1.
KNOWN = 'test -f "/usr/share/i18n/locales/$0" && test -f "/usr/share/i18n/charmaps/$1.gz" || { echo "there is no locale $0 in $1"; exit 1; }'

NAME = r"^(C\.(UTF-8|utf8)|[a-z]{2,3}(_[A-Z]{2})?\.[A-Za-z][A-Za-z0-9_-]*(@[a-z]+)?)$"

def set_locales(default, others, node, guard):
    names = [canonical(name) for name in others + ([default] if default else [])]
    wanted = [name for name in set(names) if name != "C.UTF-8"]  # The C library brings that one.
    debian = node.facts.os.family == "debian"
    installed = []
    if wanted:
        installed = generate(wanted, guard) if debian else install_languages(wanted, guard)
    if default:
        name = canonical(default)
        line(
            "default locale",
            path = "/etc/default/locale" if debian else "/etc/locale.conf",
            line = "LANG=" + name,
            match = r"^\s*(export\s+)?LANG=",
            follow = True,  # Debian 13 links the one file to the other.
            validate_set = ["sh", "-c", USABLE, "sh", name],
            require = installed,
            guard = guard,
        )

def parts(name):
    """Returns the language with its territory, the character set, and the modifier with its @."""
    language, _, rest = name.partition(".")
    charset, at, modifier = rest.partition("@")
    return language, "UTF-8" if charset.upper() in ["UTF8", "UTF-8"] else charset.upper(), at + modifier

def canonical(name):
    if not regex_search(name, NAME):
        fail("the locale %r must have a language and a character set, as en_IE.UTF-8 and de_DE.ISO-8859-15@euro do" % name)
    return "%s.%s%s" % parts(name)

def generate(names, guard):
    locales = package("locales", guard = guard)
    entries = []
    for name in names:
        language, charset, modifier = parts(name)
        entries.append(line(
            "locale " + name,
            path = "/etc/locale.gen",
            line = name + " " + charset,
            validate_set = ["sh", "-c", KNOWN, language + modifier, charset],
            require = [locales],
            guard = guard,
        ))

    # Without that option, it deletes the locales that were made by hand.
    run = ["locale-gen", "--keep-existing"]
    return [command("generate locales", run = run, unless = ["sh", "-c", USABLE, "sh"] + names, require = entries, guard = guard)]

def install_languages(names, guard):
    languages = set([parts(name)[0].partition("_")[0] for name in names])
    return [package("glibc-langpack-" + language, guard = guard) for language in languages]
