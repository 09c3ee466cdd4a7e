"""Before OpenSSH 9.5, sshd refuses a subsystem that is defined twice, and the stock sshd_config defines sftp."""

load("settings.star", "values")

MAIN = "/etc/ssh/sshd_config"

# DISABLED starts a line of MAIN that has made way. reload.sh takes it off again.
DISABLED = "# Overridden by Suil: "

def subsystems(settings):
    return [word for value in values(settings, "subsystem") for word in value.split()[:1]]

def make_way(names, main, validator, reads, guard):
    """Comments out the lines of MAIN that define one of the subsystems, and returns those edits."""
    edits = []
    for text in set([text.removeprefix(DISABLED) for text in main.splitlines()]):
        words = text.replace("=", " ").split()
        if len(words) > 2 and words[0].lower() == "subsystem" and words[1] in names:
            match = "^%s$" % regex_escape(text)
            edits.append(line("override " + " ".join(words), path = MAIN, line = DISABLED + text, match = match, follow = True, validate_set = validator, validate_reads = reads, guard = guard))
    return edits
