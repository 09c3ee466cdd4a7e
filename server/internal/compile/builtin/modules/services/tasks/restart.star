def resources(config, node, params):
    service(params.unit, running = True, restart = True)
