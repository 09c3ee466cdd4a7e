MAX_DEPTH = 100  # as in a data file

def resources(config, node):
    for path, f in config.files.items():
        shared = {name: f[name] for name in ["format", "dialect", "validate", "follow", "sensitive"]}
        shared["notify"] = ["service[%s]" % name for name in f.notify]
        shared["guard"] = config.guard if f.guard == None else f.guard

        # One layer can take back what an earlier one set.
        absent = {tuple(key): None for key in f.absent}
        for key in absent:
            setting(name_of(path, key), path = path, key = list(key), state = "absent", **shared)
        for values, quote in [(f["values"], None), (f.verbatim, False)]:
            for key, value in leaves(values):
                if key in absent:
                    continue
                if not is_map(value):
                    setting(name_of(path, key), path = path, key = list(key), value = value, quote = quote, **shared)
                elif key and f.format == "json":
                    fail("%s is an empty map, which sets nothing: remove it, or to make the object empty, give \"{}\" in quotes under verbatim" % name_of(path, key))

def leaves(values):
    """Returns the path and the value of everything in nested maps that holds no keys and is not None."""
    found = [((), values)]
    for _ in range(MAX_DEPTH):
        if not any([has_keys(value) for _, value in found]):
            break
        found = [entry for key, value in found for entry in opened(key, value)]
    return found

def opened(key, value):
    if not has_keys(value):
        return [(key, value)]
    return [(key + (name,), value[name]) for name in value if value[name] != None]

def has_keys(value):
    return is_map(value) and len(value) > 0

def is_map(value):
    return hasattr(value, "items")

def name_of(path, key):
    return ":".join([path] + [repr(name) if ":" in name or "\n" in name else name for name in key])
