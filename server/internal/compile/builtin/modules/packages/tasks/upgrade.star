def resources(config, node, params):
    upgraded = upgrade("packages", security_only = params.security_only, exclude = params.exclude, guard = params.guard)
    if params.reboot != "never":
        reboot(
            "after the upgrade",
            if_needed = params.reboot == "if_needed",
            timeout = params.reboot_timeout,
            subscribe = [upgraded],
            guard = params.guard,
        )
