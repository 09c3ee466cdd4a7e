def resources(config, node):
    for name in ["curl", "htop", "jq", "less", "rsync", "tree"]:
        package(name)
    for i in range(5):
        group("team%d" % i, gid = 2000 + i)
    for i in range(10):
        user("app%d" % i, uid = 3000 + i, group = "team%d" % (i % 5), shell = "/bin/sh")
    for i in range(10):
        directory("/srv/bench/%d" % i, owner = "root", group = "root", mode = "0750")
    for i in range(config.files):
        content = template("app.conf.j2", number = i, port = 8000 + i)
        file("/srv/bench/%d/%d.conf" % (i % 10, i), content = content, owner = "root", group = "root", mode = "0640")
    for i in range(4):
        service("bench%d" % i, running = True, enabled = True)
