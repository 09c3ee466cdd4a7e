def resources(config, node):
    root = node.vars["home"] + "/app"
    directory(root, mode = "0750")
    settings = file(root + "/app.conf", content = template("app.conf.j2"), mode = "0640")
    command("restart app", run = "date >>restarts", cwd = root, on_refresh = True, subscribe = [settings])
