def resources(config, node, params):
    command("restart app", run = ["sh", "restart"], cwd = node.vars["home"] + "/app")
