def resources(config, node):
    package("nginx-light")
    changes = [
        # These two paths are inside folders that only the package makes.
        symlink("/etc/nginx/sites-enabled/default", state = "absent"),
        file("/etc/nginx/conf.d/origin.conf", content = "server { listen 8000; root /srv/origin; }\n"),
    ]
    directory("/srv/origin", group = "www-data", mode = "0750")
    file("/srv/origin/index.html", content = node.name)
    service("nginx", running = True, enabled = True, reload_on = changes)
    check("origin answers", tcp = "127.0.0.1:8000")
