UNITS = {"M": 1 << 20, "G": 1 << 30}

def is_swap(path):
    return '[ "$(blkid --probe --match-tag TYPE --output value %s)" = swap ]' % quote(path)

def is_swap_file(path):
    return "[ -f %s ] && [ ! -L %s ] && %s" % (quote(path), quote(path), is_swap(path))

def is_free(path):
    """Returns a test of whether nothing is lost if the path is replaced."""
    return "{ [ ! -e %s ] && [ ! -L %s ]; } || { %s; }" % (quote(path), quote(path), is_swap_file(path))

def is_on(path):
    return 'swapon --show=NAME --noheadings --raw | grep -Fxq "$(readlink -f %s)"' % quote(path)

def is_device(path):
    return path.startswith("/dev/")

def owns_file(path, swap):
    return not is_device(path) and (swap.size or swap.state == "absent")

def swap_probes(swaps):
    return {"swap " + path: probe.command(is_free(path), sensitive = False) for path, swap in swaps.items() if owns_file(path, swap)}

def set_swap(path, swap, node, guard):
    free = node.collected.get("swap " + path)
    if free and free.status != 0:
        fail("%s exists and is not a swap file, so it is left alone: choose another path for system.swap" % path)
    if is_device(path) and swap.size:
        fail("%s is a device, which Suil never formats: drop its size, and run mkswap on it yourself" % path)

    entry = {"name": "swap " + path, "path": "/etc/fstab", "match": r"^\s*%s\s+\S+\s+swap(\s|$)" % regex_escape(path), "guard": guard}
    if swap.state == "absent":
        remove_swap(path, line(state = "absent", **entry), guard)
        return

    steps = []
    if swap.size:
        size = int(swap.size[:-1]) * UNITS[swap.size[-1]]
        steps.append(command(
            "make the swap file " + path,
            run = template("mkswap.sh.j2", path = quote(path), size = size, options = swap.options, is_free = is_free(path), is_on = is_on(path)),
            unless = '%s && [ "$(stat -c %%s %s)" = %d ]' % (is_swap_file(path), quote(path), size),
            timeout = "30m",  # swapoff reads all that was swapped out.
            guard = guard,
        ))
    if not is_device(path):
        steps.append(permissions(path, owner = "root", mode = "0600", require = list(steps), guard = guard))
    steps.append(command("switch on the swap " + path, run = ["swapon", "--options", swap.options, path], unless = is_on(path), live = True, require = list(steps), guard = guard))

    # What cannot be switched on is not kept for the next boot.
    line(line = "%s none swap %s 0 0" % (path, swap.options), require = steps, **entry)

def remove_swap(path, entry, guard):
    off = command("switch off the swap " + path, run = ["swapoff", path], unless = "! " + is_on(path), live = True, timeout = "30m", require = [entry], guard = guard)

    # A file resource would keep a copy, of what was once in memory.
    if not is_device(path):
        command("delete the swap file " + path, run = ["rm", path], unless = "! { %s; }" % is_swap_file(path), require = [off], guard = guard)
