load("schedule.star", "schedule")

# Debian's cron ignores the whole file if a command is longer.
MAX_COMMAND = 998

CRONTABS = ["/etc/crontab", "/etc/cron.d", "/var/spool/cron"]

def resources(config, node):
    directory("/etc/cron.d", create = False, follow = True, purge = True, purge_match = "suil-*", guard = config.guard)
    if not config.jobs:
        return

    redhat = node.facts.os.family == "redhat"
    entries = entries_by_name(config.jobs, redhat)

    package("cronie" if redhat else "cron", guard = config.guard)
    for name in set([job.user for job in config.jobs if job.user != "root"]):
        check("cron jobs can run as " + name, run = ["true"], user = name, reads = ["/etc/passwd"], timeout = "5s")

    duplicates = template("duplicates.sh.j2")
    for job in config.jobs:
        path = "/etc/cron.d/suil-" + job.name
        env = {name: quote(name, value.rstrip("\n")) for name, value in (config.env | job.env).items()}
        file(
            path,
            content = template("job.j2", env = env, entry = entries[job.name]),
            owner = "root",
            mode = "0600",
            sensitive = None if env else False,  # Any user can see the command while it runs.
            validate = ["sh", "-c", duplicates, "duplicates", "%s", path],
            validate_reads = CRONTABS,
            guard = guard_of(job, config),
        )
    service("crond" if redhat else "cron", running = True, enabled = True, guard = config.guard)

    # Another crontab may have got one of the jobs since it was written.
    check("no cron job runs twice", run = duplicates, reads = CRONTABS, timeout = "10s")

def entries_by_name(jobs, redhat):
    """Returns each job's line in its crontab."""
    entries, names = {}, {}
    for job in jobs:
        entry = "%s %s %s" % (schedule(job), job.user, escape(job, redhat))
        if job.name in entries:
            fail("two jobs are named %s: to change one from a lower layer, use !merge" % job.name)

        first = names.setdefault((entry, str(job.env)), job.name)
        if first != job.name:
            fail("jobs %s and %s are the same, and would both run" % (first, job.name))
        entries[job.name] = entry
    return entries

def escape(job, redhat):
    """Returns a job's command such that cron hands it to the shell unchanged."""
    text = job.command.rstrip("\n")
    if not redhat:
        text = text.replace("\\", "\\\\")
    elif "\\%" in text:
        fail("job %s: cronie cannot pass on a backslash before %%, and %% needs none here" % job.name)
    text = text.replace("%", "\\%")

    if len(text) > MAX_COMMAND:
        fail("job %s: cron takes a command of at most %d bytes: put it in a script" % (job.name, MAX_COMMAND))
    return text

def quote(name, value):
    for mark in ['"', "'"]:
        if mark not in value:
            return mark + value + mark
    fail("%s holds both kinds of quote, which a crontab cannot say" % name)

def guard_of(entry, config):
    return config.guard if entry.guard == None else entry.guard
