def resources(config, node, params):
    reboot("system", if_needed = params.if_needed, timeout = params.timeout, guard = params.guard)
