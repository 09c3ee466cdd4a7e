"""Checks a schedule. Cron would only log a bad one, and never run the job."""

WORDS = ["@reboot", "@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"]

# Each field's name, its lowest and highest number, and the names of its numbers.
FIELDS = [
    ("minute", 0, 59, []),
    ("hour", 0, 23, []),
    ("day", 1, 31, []),
    ("month", 1, 12, ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]),
    ("weekday", 0, 7, ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]),
]

def schedule(job):
    """Returns a job's schedule with single spaces, or fails."""
    fields = job.schedule.split()
    if len(fields) == 1 and fields[0] in WORDS:
        return fields[0]
    if len(fields) != len(FIELDS):
        fail("job %s: a schedule is five fields, or one of %s" % (job.name, ", ".join(WORDS)))

    for text, (field, low, high, names) in zip(fields, FIELDS):
        for item in text.lower().split(","):
            if not valid(item, low, high, names):
                fail("job %s: %r is no %s: use *, N, N-M, */STEP or N-M/STEP, from %d to %d" % (job.name, item, field, low, high))
    return " ".join(fields)

def valid(item, low, high, names):
    span, slash, step = item.partition("/")
    if slash and (not number(step, 1, high + 1, []) or (span != "*" and "-" not in span)):
        return False
    if span == "*":
        return True
    bounds = [number(bound, low, high, names) for bound in span.split("-")]
    return len(bounds) <= 2 and None not in bounds and bounds[0] <= bounds[-1]

def number(text, low, high, names):
    if text in names:
        return low + names.index(text)
    if text and not text.strip("0123456789") and int(text, 10) in range(low, high + 1):
        return int(text, 10)
    return None
