def resources(config, node, params):
    command("enable", run = ["rm", "-f", "drained-" + node.subject.name], cwd = node.vars["home"])
