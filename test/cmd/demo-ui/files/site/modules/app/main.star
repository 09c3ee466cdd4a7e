def resources(config, node):
    root = node.vars["home"] + "/app"
    directory(root, mode = "0755")
    file(root + "/restart", content = template("restart.j2"), mode = "0755")
    settings = [file(root + "/app.conf", content = template("app.conf.j2"), mode = "0644")]
    if config.open_files:
        settings.append(file(root + "/limits.conf", content = "open_files = %d\n" % config.open_files, mode = "0644"))
    if config.legacy_checkout:
        file(root + "/legacy-checkout.conf", content = "gateway = v1\n", mode = "0644")
    command("restart app", run = ["sh", "restart"], cwd = root, on_refresh = True, subscribe = settings)
    check("app is healthy", run = "cd " + quote(root) + " && ! cat sick 2>/dev/null", timeout = "1s")
