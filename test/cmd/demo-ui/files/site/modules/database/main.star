def resources(config, node):
    content = "port = 5432\nshared_buffers = 2GB\nmax_connections = %d\n" % config.max_connections
    file(node.vars["home"] + "/etc/database.conf", content = content, mode = "0644")
