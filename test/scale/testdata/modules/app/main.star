def resources(config, node):
    for i in range(5):
        group("team%d" % i, gid = 3000 + i)
    for i in range(10):
        user("app%d" % i, uid = 2000 + i)
        directory("/srv/app%d" % i, owner = "app%d" % i, mode = "0755")
    for name in ["cron", "iproute2", "kmod", "netbase", "procps", "tzdata"]:
        package(name)
    for i in range(65):
        file(
            "/srv/app%d/%d.conf" % (i % 10, i),
            content = template("app.conf.j2", number = i),
            mode = "0644",
            notify = "service[cron]",
        )
    for name in ["cron", "dbus", "ssh", "systemd-journald"]:
        service(name, running = True)
