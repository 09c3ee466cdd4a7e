def resources(config, node, params):
    command("drain", run = ["touch", "drained-" + node.subject.name], cwd = node.vars["home"])
